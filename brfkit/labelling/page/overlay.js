// Drawing the boxes, the handles of the one in hand, and its menu.

import {accept, answerSelected, change, remove} from './actions.js';
import {$, element, setChildren, setText, svgElement} from './dom.js';
import {clamp, keyOf} from './geometry.js';
import {allShapes, colourOf, onChange, selectedShape, shapeWith, state} from './state.js';
import {toStage, view} from './viewport.js';

const HANDLE = 7;
const GAP = 10;

const drawnShapes = new Map();

function shapeElement({kind, label, box: [x1, y1, x2, y2], outline}) {
  const place = {x: x1, y: y1, width: x2 - x1, height: y2 - y1};
  const group = svgElement('g', {class: kind, 'aria-label': `${kind} ${label}`},
    svgElement('rect', {...place, class: 'halo'}), svgElement('rect', {...place, class: 'line'}));
  if (outline?.length) group.append(svgElement('polygon', {points: outline.join(' ')}));
  return group;
}

function drawBoxes() {
  $('scene').setAttribute('transform', `translate(${view.offset}) scale(${view.scale})`);
  const shapes = new Map(allShapes().map((shape) => [keyOf(shape), shape]));
  if (state.dragged) {
    shapes.delete(state.dragged.key);
    shapes.set(keyOf(state.dragged.shape), state.dragged.shape);
  }
  for (const [key, group] of drawnShapes) {
    if (!shapes.has(key) && drawnShapes.delete(key)) group.remove();
  }
  for (const [key, shape] of shapes) {
    if (!drawnShapes.has(key)) drawnShapes.set(key, $('boxes').appendChild(shapeElement(shape)));
    const group = drawnShapes.get(key);
    group.style.setProperty('--colour', colourOf(shape.label));
    group.classList.toggle('active', key === state.selected || key === state.hovered);
  }
}

function caption({kind, label}) {
  return {proposal: `${label}?`, rejected: 'rejected', ignored: `${label} (ignored)`}[kind] ?? label;
}

function drawHandles() {
  const parts = [];
  const selected = state.dragged ? undefined : selectedShape();
  if (selected) {
    const [x1, y1, x2, y2] = toStage(selected.box).map((value) => value - HANDLE / 2);
    for (const [x, y] of [[x1, y1], [x2, y1], [x1, y2], [x2, y2]]) {
      parts.push(svgElement('rect', {x, y, width: HANDLE, height: HANDLE}));
    }
  }
  const hovered = state.dragged ? undefined : shapeWith(state.hovered);
  if (hovered) {
    const [x, y] = toStage(hovered.box);
    parts.push(svgElement('text', {x: Math.max(x, 2), y: Math.max(y - 7, 14)}, caption(hovered)));
  }
  $('handles').replaceChildren(...parts);
}

function placeMenu() {
  const menu = $('box-menu');
  const shape = state.dragged ? undefined : selectedShape();
  menu.hidden = !shape;
  if (!shape) return;
  setChildren($('box-class'), state.classes, (name) => element('option', {value: name}, name));
  if (document.activeElement !== $('box-class')) $('box-class').value = shape.label;
  $('box-class').hidden = shape.kind === 'rejected';
  $('box-accept').hidden = shape.kind !== 'proposal';
  const verb = {proposal: 'Reject', rejected: 'Take back the rejection'}[shape.kind] ?? 'Delete';
  setText($('box-remove').firstChild, verb);
  const [x1, y1, x2, y2] = toStage(shape.box);
  const [width, height] = [menu.offsetWidth, menu.offsetHeight];
  const top = y2 + GAP + height < view.stage[1] ? y2 + GAP : y1 - GAP - height;
  menu.style.left = `${clamp((x1 + x2 - width) / 2, 4, view.stage[0] - width - 4)}px`;
  menu.style.top = `${clamp(top, 4, view.stage[1] - height - 4)}px`;
}

[drawBoxes, drawHandles, placeMenu].forEach(onChange);

$('box-accept').onclick = () => answerSelected(accept);
$('box-remove').onclick = () => answerSelected(remove);
$('box-class').onchange = ({target}) => {
  change(selectedShape(), {label: target.value});
  target.blur();
};
