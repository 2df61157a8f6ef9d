// Sending edits. Each shows at once, and stays pending until the server has it on disk.

import {oneAtATime, post, Refusal} from './api.js';
import {keyOf} from './geometry.js';
import {changed, receive, state} from './state.js';

const RETRY_MS = 1500;
let retry;

/** edit: {index, add, remove, finished, answers}; `answers` has the keys of proposals to hide. */
export function save(edit) {
  state.pending.push(edit);
  changed();
  sendPending();
}

export function discardPending() {
  Object.assign(state, {pending: [], saveError: '', undoable: [], redoable: []});
  changed();
}

const sendPending = oneAtATime(async () => {
  // An image's edits go in order, but one that cannot be saved does not hold up other images.
  const stuck = new Set();
  let saveError = '';
  for (const edit of [...state.pending]) {
    if (stuck.has(edit.index) || !state.pending.includes(edit)) continue;
    try {
      await send(edit);
    } catch (error) {
      stuck.add(edit.index);
      saveError = error instanceof Refusal ? error.message : 'brfkit does not answer.';
    }
  }
  state.saveError = state.pending.length ? saveError : '';
  clearTimeout(retry);
  if (state.saveError) retry = setTimeout(sendPending, RETRY_MS);
  changed();
});

async function send(edit) {
  const {index, add, remove, finished, answers} = edit;
  const answer = await post(`images/${index}`, {add, remove, finished});
  state.pending = state.pending.filter((other) => other !== edit);
  state.rows.set(index, answer.row);
  state.offered.proposals = state.offered.proposals.filter((each) => !answers.includes(keyOf(each)));
  receive(index, answer);
}

addEventListener('beforeunload', (event) => {
  if (state.pending.length) event.preventDefault();
});
