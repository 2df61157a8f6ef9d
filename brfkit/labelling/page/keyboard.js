// The keys. The help in index.html lists them.

import * as actions from './actions.js';
import {$} from './dom.js';
import {cancelGesture, holdSpace} from './pointer.js';
import {selectedShape, shapeWith, state} from './state.js';
import {fit, view, zoomIn, zoomOut} from './viewport.js';

const ARROWS = {arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1]};

const peek = (isPeeking) => $('stage').classList.toggle('peeking', isPeeking);

/** Act on the selected box, or else on the one under the pointer. */
function answer(action) {
  if (selectedShape()) actions.answerSelected(action);
  else action(shapeWith(state.hovered));
}

function arrow(direction, {shiftKey}) {
  if (!selectedShape()) return actions.turnPage(direction[0] + direction[1]);
  const pixels = Math.max(1, Math.round(1 / view.scale));
  actions.nudge(direction.map((sign) => sign * pixels), shiftKey);
}

function enter({repeat}) {
  if (repeat) return;
  if (selectedShape()?.kind === 'proposal') answer(actions.accept);
  else actions.finish(true);
}

const KEYS = {
  a: ({shiftKey}) => (shiftKey ? actions.acceptAll() : answer(actions.accept)),
  x: () => answer(actions.remove),
  delete: () => answer(actions.remove),
  backspace: () => answer(actions.remove),
  n: ({shiftKey}) => actions.selectNext(shiftKey ? -1 : 1),
  enter,
  f: ({repeat}) => repeat || actions.finish(false),
  s: actions.goOn,
  escape: () => {
    cancelGesture();
    actions.select(null);
  },
  h: () => peek(true),
  ' ': () => holdSpace(true),
  '+': zoomIn,
  '=': zoomIn,
  '-': zoomOut,
  0: fit,
  '?': () => $('help').showModal(),
};

function commandFor(event) {
  const key = event.key.toLowerCase();
  if (state.dragged && key !== 'escape') return null;
  if (event.ctrlKey || event.metaKey) {
    return {z: event.shiftKey ? actions.redo : actions.undo, y: actions.redo}[key];
  }
  if (key in ARROWS) return () => arrow(ARROWS[key], event);
  if (/^[1-9]$/.test(key)) return () => actions.chooseClass(state.classes[key - 1]);
  return KEYS[key];
}

addEventListener('keydown', (event) => {
  const pressesControl = event.target.matches('button, a') && ['Enter', ' '].includes(event.key);
  const isTyping = event.target.matches('input, select') || document.querySelector('dialog[open]');
  const command = state.status && !pressesControl && !isTyping && !event.altKey && commandFor(event);
  if (!command) return;
  event.preventDefault();
  command(event);
});

for (const type of ['keyup', 'blur']) {
  addEventListener(type, ({key}) => {
    if (!key || key === ' ') holdSpace(false);
    if (!key || key.toLowerCase() === 'h') peek(false);
  });
}

// A control that was clicked gives the keys back, so that Enter does not press it again.
addEventListener('click', ({target, detail}) => detail && target.closest('button, [type=range]')?.blur());
