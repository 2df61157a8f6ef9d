// Which part of the image is on the screen, and drawing its pixels.

import {$} from './dom.js';
import {clamp} from './geometry.js';
import {changed, onChange, state} from './state.js';

const MARGIN = 14;
const MOST_ZOOM = 40;
const ZOOM_STEP = 1.4;
const SMALLEST_LEVEL = 1000;

/** A point p of the image is at p * scale + offset on the stage. */
export const view = {scale: 1, offset: [0, 0], stage: [1, 1], isFitted: true};

// The picture at full size and then halved again and again. Drawing from the level nearest to the
// screen's scale takes the same time however large the picture is.
let levels = [];
let drawn = '';

export const toStage = (box) => box.map((value, edge) => value * view.scale + view.offset[edge % 2]);

export function toImage({clientX, clientY}) {
  const {left, top} = $('stage').getBoundingClientRect();
  return [clientX - left, clientY - top].map((value, axis) => (value - view.offset[axis]) / view.scale);
}

export async function showPicture(picture) {
  levels.forEach((level) => level.close());
  const own = (levels = picture ? [picture] : []);
  drawn = '';
  if (picture) fit();
  for (let last = picture; last && Math.max(last.width, last.height) > SMALLEST_LEVEL;) {
    const [resizeWidth, resizeHeight] = [last.width, last.height].map((side) => Math.ceil(side / 2));
    last = await createImageBitmap(last, {resizeWidth, resizeHeight, resizeQuality: 'low'});
    if (own !== levels) return last.close();
    own.push(last);
    changed();
  }
}

const fittingScale = () =>
  Math.min(...state.size.map((side, axis) => Math.max(view.stage[axis] - 2 * MARGIN, 1) / side));

export function fit() {
  if (!state.size) return;
  view.scale = fittingScale();
  view.offset = state.size.map((side, axis) => (view.stage[axis] - side * view.scale) / 2);
  view.isFitted = true;
  changed();
}

/** Shift the image by screen pixels. Some of it always stays at the middle of the stage. */
export function pan(shift) {
  if (!state.size) return;
  view.offset = view.offset.map((offset, axis) => {
    const middle = view.stage[axis] / 2;
    return clamp(offset + shift[axis], middle - state.size[axis] * view.scale, middle);
  });
  view.isFitted = false;
  changed();
}

/** Zoom about a point of the image, or about the middle of the stage. */
export function zoom(factor, point) {
  if (!state.size) return;
  const before = view.scale;
  point ??= view.stage.map((side, axis) => (side / 2 - view.offset[axis]) / before);
  view.scale = clamp(before * factor, fittingScale() / 2, Math.max(MOST_ZOOM, fittingScale()));
  pan(point.map((value) => value * (before - view.scale)));
}

export const zoomIn = () => zoom(ZOOM_STEP);
export const zoomOut = () => zoom(1 / ZOOM_STEP);

export function reveal(box) {
  const shown = toStage(box);
  if (shown.some((value, edge) => value < 0 || value > view.stage[edge % 2])) {
    pan(view.stage.map((side, axis) => (side - shown[axis] - shown[axis + 2]) / 2));
  }
}

function drawPicture() {
  const wanted = JSON.stringify([view, levels.length, devicePixelRatio]);
  if (wanted === drawn) return;
  drawn = wanted;
  const canvas = $('picture');
  const [width, height] = view.stage.map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
  const context = canvas.getContext('2d');
  context.clearRect(0, 0, width, height);
  if (!levels.length) return;
  const scale = view.scale * devicePixelRatio;
  const level = levels[clamp(Math.floor(-Math.log2(scale)), 0, levels.length - 1)];
  context.imageSmoothingEnabled = view.scale < 6;
  const corner = view.offset.map((value) => value * devicePixelRatio);
  context.drawImage(level, ...corner, levels[0].width * scale, levels[0].height * scale);
}

onChange(drawPicture);

new ResizeObserver(([{contentRect}]) => {
  view.stage = [contentRect.width, contentRect.height];
  if (view.isFitted) fit();
  changed();
}).observe($('stage'));
