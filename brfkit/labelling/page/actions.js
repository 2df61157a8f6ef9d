// What a person can do, whether with the mouse or the keyboard.

import {addNamedClass} from './naming.js';
import {isLargeEnough, keyOf, moved, resized, withBox} from './geometry.js';
import {openImage} from './loading.js';
import {save} from './saving.js';
import {
  allShapes, awaitsProposals, changed, isFinished, labelledShapes, selectedShape,
  shownProposals, state, upcoming,
} from './state.js';
import {reveal} from './viewport.js';

const isProposal = (shape) => shape?.kind === 'proposal';
const accepted = ({label, box}) => ({kind: 'object', label, box});

/** Replace shapes of the open image, as one step to undo. Replacing a proposal answers it. */
function replace(old, added, finished = null) {
  const remove = old.filter((shape) => !isProposal(shape));
  const present = new Set(labelledShapes().map(keyOf));
  const add = added.filter((shape) => !present.has(keyOf(shape)));
  const edit = {index: state.index, add, remove, finished, answers: old.filter(isProposal).map(keyOf)};
  state.undoable.push(edit);
  state.redoable = [];
  save(edit);
}

function step(from, to, editOf) {
  const edit = from.pop();
  if (!edit) return;
  to.push(edit);
  state.selected = null;
  if (edit.index !== state.index) openImage(edit.index);
  save(editOf(edit));
}

export const redo = () => step(state.redoable, state.undoable, (edit) => ({...edit}));
export const undo = () => step(state.undoable, state.redoable, ({index, add, remove, finished}) => (
  {index, add: remove, remove: add, finished: finished === null ? null : !finished, answers: []}));

export function select(shape) {
  state.selected = shape ? keyOf(shape) : null;
  changed();
}

/** The next box after the selected one: the proposals if there are any, and else the others. */
export function selectNext(direction) {
  const shapes = shownProposals().length ? shownProposals() : allShapes();
  const position = shapes.findIndex((shape) => keyOf(shape) === state.selected);
  const next = shapes.at(position < 0 ? Math.min(direction, 0) : (position + direction) % shapes.length);
  select(next);
  if (next) reveal(next.box);
}

export async function draw(box) {
  const {index} = state;
  if (!state.activeClass) {
    state.dragged = {key: null, shape: {kind: 'object', label: '', box}};
    await addNamedClass('What is in this box?');
    state.dragged = null;
    changed();
  }
  if (state.activeClass && index === state.index) replace([], [accepted({label: state.activeClass, box})]);
}

/** Change a shape's box or class. A proposal that is corrected is thereby accepted. */
export function change(shape, {box = shape.box, label = shape.label}) {
  const result = {...withBox(isProposal(shape) ? accepted(shape) : shape, box), label};
  if (!isLargeEnough(box) || keyOf(result) === keyOf(shape)) return;
  if (state.selected === keyOf(shape)) state.selected = keyOf(result);
  replace([shape], [result]);
}

export function nudge(shift, resizing) {
  const shape = selectedShape();
  const box = resizing ? resized(shape.box, [2, 3], shift, state.size) : moved(shape.box, shift, state.size);
  change(shape, {box});
}

export function accept(shape) {
  if (isProposal(shape)) replace([shape], [accepted(shape)]);
}

/** A proposal becomes an example of what not to find. Any other shape is deleted. */
export function remove(shape) {
  if (shape) replace([shape], isProposal(shape) ? [{kind: 'rejected', label: '', box: shape.box}] : []);
}

/** Accept or remove the selected shape. Of proposals, the next is then selected. */
export function answerSelected(answer) {
  const shape = selectedShape();
  if (isProposal(shape) && shownProposals().length > 1) selectNext(1);
  answer(shape);
}

export function acceptAll() {
  const proposals = shownProposals();
  if (proposals.length) replace(proposals, proposals.map(accepted));
}

export const canFinish = () => Boolean(state.size && !state.fault && !awaitsProposals());

export function finish(accepting) {
  if (!canFinish()) return;
  const proposals = accepting ? shownProposals() : [];
  if (!isFinished()) replace(proposals, proposals.map(accepted), true);
  goOn();
}

export const reopen = () => isFinished() && replace([], [], false);

export function goOn() {
  const [next] = upcoming();
  state.skipped.delete(state.index);
  state.skipped.add(state.index);
  if (next !== undefined) openImage(next, true);
}

export function turnPage(direction) {
  let index = state.index + direction;
  while (state.status.unreadable.includes(index)) index += direction;
  if (index in state.folder.images) openImage(index);
}

export function chooseClass(label) {
  if (label === undefined) return;
  state.activeClass = label;
  const shape = selectedShape();
  if (shape && shape.kind !== 'rejected') change(shape, {label});
  changed();
}
