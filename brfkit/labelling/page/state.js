// All that the page knows, and what follows from it. Call `changed` after changing any of it.

import {iou, keyOf} from './geometry.js';

const LIKELY = 0.5;
const COLOURS = ['#ff6ad5', '#ffd23f', '#35e0ff', '#7dff6b', '#ff9340', '#b79bff', '#5c9dff', '#f4f4f4'];

export const state = {
  folder: null, // its name, the names of its images, and the server's constants
  status: null, // the server's last word on everything but the boxes
  rows: new Map(), // by image: its state and counts
  connected: true,

  index: 0, // of the open image
  size: null, // its [width, height], once it is on the screen
  fault: '', // why it cannot be labelled
  saved: null, // its labels and proposals, as the server last gave them
  offered: {model: 0, proposals: []}, // those on show, which wait while one is being worked on
  skipped: new Set(),

  pending: [], // edits that the server has not yet confirmed, oldest first
  saveError: '',
  undoable: [],
  redoable: [],

  classes: [],
  activeClass: null,
  renamedAt: 0, // the server's clock, before which a status may list a class by its old name
  leastConfidence: LIKELY,
  selected: null, // the key of a shape
  hovered: null,
  dragged: null, // {key, shape}: how a shape would be if the pointer were released now
};

const renderers = [];
let isScheduled = false;

export const onChange = (render) => renderers.push(render);

export function changed() {
  const isBusy = state.dragged || selectedShape()?.kind === 'proposal';
  if (state.saved && (!isBusy || state.saved.model === state.offered.model)) {
    state.offered = {model: state.saved.model, proposals: state.saved.proposals};
  }
  if (isScheduled) return;
  isScheduled = true;
  requestAnimationFrame(() => {
    isScheduled = false;
    if (state.status) renderers.forEach((render) => render());
  });
}

export function addClass(name) {
  if (!state.classes.includes(name)) state.classes.push(name);
  state.activeClass ??= name;
}

/** Take in the server's account of an image, unless a later one has overtaken it. */
export function receive(index, answer) {
  if (index === state.index && answer.clock >= (state.saved?.clock ?? 0)) state.saved = answer;
  changed();
}

const pendingHere = () => state.pending.filter((edit) => edit.index === state.index);

/** The open image's shapes, with the edits that are still on their way. */
export function labelledShapes() {
  const shapes = new Map((state.saved?.shapes ?? []).map((shape) => [keyOf(shape), shape]));
  for (const edit of pendingHere()) {
    for (const shape of edit.remove) shapes.delete(keyOf(shape));
    for (const shape of edit.add) shapes.set(keyOf(shape), shape);
  }
  return [...shapes.values()];
}

export function isFinished(index = state.index) {
  const edit = state.pending.findLast((each) => each.index === index && each.finished !== null);
  if (edit) return edit.finished;
  if (index === state.index && state.saved) return state.saved.finished;
  return state.rows.get(index)?.state === 'finished';
}

export function shownProposals() {
  if (isFinished()) return [];
  const answered = new Set(pendingHere().flatMap((edit) => edit.answers));
  // The server withdraws a proposal that was drawn over, but only once it has saved the box.
  const drawn = new Set(pendingHere().flatMap((edit) => (edit.answers.length ? [] : edit.add.map(keyOf))));
  const unsaved = labelledShapes().filter((shape) => shape.kind === 'object' && drawn.has(keyOf(shape)));
  const isDrawnOver = ({box}) => unsaved.some((shape) => iou(shape.box, box) >= state.folder.sameObjectIou);
  return state.offered.proposals.filter((proposal) =>
    proposal.confidence >= state.leastConfidence && !answered.has(keyOf(proposal)) && !isDrawnOver(proposal));
}

/** Whether the image's first proposals are still to come. Finishing it now would be blind. */
export const awaitsProposals = () =>
  !state.saved || (state.status.model > 0 && !state.saved.model && !isFinished());

export const objectCount = () => labelledShapes().filter(({kind}) => kind === 'object').length;
export const allShapes = () => (state.size ? [...labelledShapes(), ...shownProposals()] : []);
export const shapeWith = (key) => (key ? allShapes().find((shape) => keyOf(shape) === key) : undefined);
export const selectedShape = () => shapeWith(state.selected);
export const colourOf = (label) => COLOURS[Math.max(state.classes.indexOf(label), 0) % COLOURS.length];
export const finishedCount = () => [...state.rows.values()].filter((row) => row.state === 'finished').length;
export const totalObjects = () => state.status.classes.reduce((sum, [, count]) => sum + count, 0);

/** Where finishing or skipping leads, first choice first. */
export function upcoming() {
  const others = state.status.upcoming.filter((index) => index !== state.index && !isFinished(index));
  const skipped = [...state.skipped].filter((index) => others.includes(index));
  return [...others.filter((index) => !state.skipped.has(index)), ...skipped];
}
