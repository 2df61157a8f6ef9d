// Boxes as [x1, y1, x2, y2] in the image's pixels, and shapes that have one.

export const LEAST_SIDE = 2;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const area = ([x1, y1, x2, y2]) => (x2 - x1) * (y2 - y1);
export const isLargeEnough = ([x1, y1, x2, y2]) => Math.min(x2 - x1, y2 - y1) >= LEAST_SIDE;
export const keyOf = (shape) => JSON.stringify([shape.kind, shape.label, shape.box]);

const rounded = (value) => Math.round(value * 10) / 10;

export function iou(a, b) {
  const [width, height] = [0, 1].map((axis) =>
    Math.max(Math.min(a[axis + 2], b[axis + 2]) - Math.max(a[axis], b[axis]), 0));
  return (width * height) / (area(a) + area(b) - width * height);
}

export function contains([x1, y1, x2, y2], [x, y], margin) {
  return x >= x1 - margin && x <= x2 + margin && y >= y1 - margin && y <= y2 + margin;
}

/** The indices in `box` of the edges within reach of a point: none, one, or two at a corner. */
export function edgesNear(box, point, reach) {
  return [0, 1].flatMap((axis) => {
    // The middle of a small box must stay free, for moving it.
    const inwards = Math.min(reach, (box[axis + 2] - box[axis]) / 4);
    if (point[axis] <= box[axis] + inwards) return [axis];
    return point[axis] >= box[axis + 2] - inwards ? [axis + 2] : [];
  });
}

/** The box with these edges shifted, in order and within an image of [width, height]. */
export function resized(box, edges, shift, size) {
  const [x1, y1, x2, y2] = box.map((value, edge) =>
    edges.includes(edge) ? rounded(clamp(value + shift[edge % 2], 0, size[edge % 2])) : value);
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

/** The box shifted as a whole, no further out of the image than it was. */
export function moved(box, shift, size) {
  const allowed = shift.map((length, axis) =>
    clamp(length, Math.min(-box[axis], 0), Math.max(size[axis] - box[axis + 2], 0)));
  return box.map((value, edge) => rounded(value + allowed[edge % 2]));
}

/** The shape in another box. Its outline, if it has one, is stretched along. */
export function withBox(shape, box) {
  const outline = (shape.outline ?? []).map((value, position) => {
    const axis = position % 2;
    const share = (value - shape.box[axis]) / (shape.box[axis + 2] - shape.box[axis]);
    return box[axis] + share * (box[axis + 2] - box[axis]);
  });
  return {...shape, box, outline};
}
