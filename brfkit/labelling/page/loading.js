// Opening an image, and keeping up with what the server and other tabs do.

import {get, oneAtATime, Refusal, request} from './api.js';
import {addClass, changed, receive, state, upcoming} from './state.js';
import {showPicture} from './viewport.js';

const POLL_MS = 250;
const HIDDEN_POLL_MS = 2000;

export async function start() {
  state.folder = await get('folder');
  const remembered = /^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) - 1 : -1;
  const isRemembered = remembered in state.folder.images;
  await poll();
  openImage(isRemembered ? remembered : state.status?.upcoming[0] ?? 0, !isRemembered);
}

let passesOver = false;

/** passOver: go on to another image if this one proves unreadable. */
export function openImage(index, passOver = false) {
  passesOver = passOver;
  Object.assign(state, {index, size: null, fault: '', saved: null, offered: {model: 0, proposals: []}});
  Object.assign(state, {selected: null, hovered: null, dragged: null});
  history.replaceState(null, '', `#${index + 1}`);
  showPicture(null);
  changed();
  loadPicture();
  loadLabels();
}

/** Run `work` for the open image, and show the server's refusal if it is still open by then. */
function forOpenImage(work) {
  return oneAtATime(async () => {
    const {index} = state;
    try {
      await work(index);
    } catch (error) {
      if (index === state.index && error instanceof Refusal) state.fault = error.message;
    }
    changed();
  });
}

const loadPicture = forOpenImage(async (index) => {
  if (state.size) return;
  const response = await request(`images/${index}/picture`);
  const picture = await createImageBitmap(await response.blob());
  if (index !== state.index) return picture.close();
  state.size = [picture.width, picture.height];
  showPicture(picture);
});

const loadLabels = forOpenImage(async (index) => {
  receive(index, await get(`images/${index}`));
  loadProposals();
});

const loadProposals = forOpenImage(async (index) => {
  const {saved, status, fault} = state;
  if (!saved || fault || saved.model >= status.model) return;
  receive(index, await get(`images/${index}/proposals`));
});

async function poll() {
  try {
    takeStatus(await get(`status?since=${state.status?.clock ?? 0}`));
    state.connected = true;
  } catch {
    state.connected = false;
  }
  changed();
  setTimeout(poll, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
}

function takeStatus(status) {
  state.status = status;
  if (status.clock >= state.renamedAt) status.classes.forEach(([name]) => addClass(name));
  for (const row of status.changed) state.rows.set(row.index, row);
  const hasChanged = status.changed.some((row) => row.index === state.index);
  if (hasChanged && status.clock > (state.saved?.clock ?? 0)) loadLabels();
  else loadProposals();
  if (passesOver && status.unreadable.includes(state.index) && upcoming().length) {
    openImage(upcoming()[0], true);
  }
}
