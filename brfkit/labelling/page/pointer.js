// The mouse, pen or finger on the image: drawing, moving, resizing, panning and zooming.

import {accept, change, draw, remove, select} from './actions.js';
import {$} from './dom.js';
import {area, clamp, contains, edgesNear, isLargeEnough, keyOf, moved, resized, withBox} from './geometry.js';
import {allShapes, changed, selectedShape, state} from './state.js';
import {pan, toImage, view, zoom} from './viewport.js';

// In screen pixels: how near to an edge takes hold of it, and how far a click may wander.
const REACH = 5;
const CLICK_SLACK = 4;
const CURSORS = {'': 'move', 0: 'ew-resize', 2: 'ew-resize', 1: 'ns-resize', 3: 'ns-resize',
  '0,1': 'nwse-resize', '2,3': 'nwse-resize', '2,1': 'nesw-resize', '0,3': 'nesw-resize'};

const overlay = $('overlay');
let gesture = null;
let isSpaceHeld = false;

export function holdSpace(isHeld) {
  isSpaceHeld = isHeld;
  overlay.style.cursor = isHeld ? 'grab' : '';
}

export function cancelGesture() {
  gesture = state.dragged = null;
  changed();
}

/** The shape at a point and, if dragging would take hold of it, the edges that would move. */
function targetAt(point) {
  const reach = REACH / view.scale;
  const selected = selectedShape();
  const under = allShapes().filter(({box}) => contains(box, point, reach));
  const isRejected = (shape) => Number(shape.kind === 'rejected');
  under.sort((a, b) => isRejected(a) - isRejected(b) || area(a.box) - area(b.box));
  const atSelectedEdge = under.includes(selected) && edgesNear(selected.box, point, reach).length;
  const shape = atSelectedEdge ? selected : under[0];
  // Wrong proposals must not get in the way of drawing, so they move only once selected.
  const isHeld = shape && (shape === selected || shape.kind === 'object');
  return {shape, edges: isHeld ? edgesNear(shape.box, point, reach) : null};
}

function dragTo(point) {
  const {shape, edges, start} = gesture;
  if (!edges) {
    const corner = start.map((value, axis) => clamp(value, 0, state.size[axis]));
    const box = resized([0, 0, ...point.map((value, axis) => value - corner[axis])], [0, 1, 2, 3], corner, state.size);
    return {key: null, shape: {kind: 'object', label: state.activeClass ?? '', box}};
  }
  const shift = point.map((value, axis) => value - start[axis]);
  const box = edges.length ? resized(shape.box, edges, shift, state.size) : moved(shape.box, shift, state.size);
  return {key: keyOf(shape), shape: withBox(shape, box)};
}

overlay.onpointerdown = (event) => {
  if (!state.size || state.fault || gesture) return;
  const start = toImage(event);
  const {shape, edges} = targetAt(start);
  const screen = [event.clientX, event.clientY];
  const pans = event.button !== 0 || isSpaceHeld;
  gesture = {shape, edges: event.shiftKey ? null : edges, start, screen, pans, hasMoved: false};
  overlay.setPointerCapture(event.pointerId);
};

overlay.onpointermove = (event) => {
  if (!state.size) return;
  if (!gesture) return hover(event);
  const screen = [event.clientX, event.clientY];
  const shift = screen.map((value, axis) => value - gesture.screen[axis]);
  gesture.hasMoved ||= Math.hypot(...shift) > CLICK_SLACK;
  if (!gesture.hasMoved) return;
  if (gesture.pans) {
    gesture.screen = screen;
    pan(shift);
  } else {
    state.dragged = dragTo(toImage(event));
    changed();
  }
};

overlay.onpointerup = (event) => {
  if (!gesture) return;
  const {shape, edges, pans, hasMoved} = gesture;
  const box = state.dragged?.shape.box;
  if (!hasMoved) {
    if (event.button === 2) remove(shape);
    else if (!pans) select(shape);
  } else if (box && edges) {
    change(shape, {box});
  }
  cancelGesture();
  if (box && !edges && isLargeEnough(box)) {
    select(null);
    draw(box);
  }
};

function hover(event) {
  const {shape, edges} = targetAt(toImage(event));
  if (!isSpaceHeld) overlay.style.cursor = edges && !event.shiftKey ? CURSORS[edges] : '';
  setHovered(shape ? keyOf(shape) : null);
}

function setHovered(key) {
  if (key === state.hovered) return;
  state.hovered = key;
  changed();
}

overlay.onpointerleave = () => setHovered(null);
overlay.onpointercancel = cancelGesture;
overlay.ondblclick = (event) => accept(targetAt(toImage(event)).shape);
$('stage').oncontextmenu = (event) => event.preventDefault();

$('stage').addEventListener('wheel', (event) => {
  event.preventDefault();
  // A pinch on a touchpad comes as small steps with Ctrl held.
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
  zoom(Math.exp(-clamp(pixels, -200, 200) / 500), toImage(event));
}, {passive: false});
