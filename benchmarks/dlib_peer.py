"""dlib's HOG and structural SVM: its trainer, and its stock face detector."""

from typing import Any

import attrs
import dlib
import numpy as np
from PIL import Image

import brfkit
from benchmarks.peer import Peer, ranked
from brfkit.support.arrays import Array, Floats
from brfkit.support.boxes import areas, centres, sides

C_VALUES = (5, 25, 100, 400)
_WINDOW = 80
CROP_SETTINGS = (1.0, 0.8), (1.5, 0.65)
"""How much crops are enlarged, and the inner share of each that is labelled."""
_LOWERED_THRESHOLD = -1.0


@attrs.frozen
class DlibDetector(Peer):
    """`smallest` is the shorter side of the smallest labelled object that its window fits.

    dlib rounds its boxes to whole cells, so `aspect` restores the labels' shape.
    """

    detector: Any
    label: str
    smallest: float
    growth: float = 1.0
    aspect: float = 1.0

    def detect(
        self, image: Array, min_size: float | None, max_size: float | None
    ) -> brfkit.Detections:
        zoom = self.smallest / min_size if min_size else 1.0
        if zoom > 1 or max_size:
            image = _zoomed(image, zoom)
        else:
            zoom = 1.0
        if hasattr(self.detector, "run"):
            found, scores, _ = self.detector.run(image, 0, _LOWERED_THRESHOLD)
        else:
            run = dlib.fhog_object_detector.run_multiple
            found, scores, _ = run([self.detector], image, 0, _LOWERED_THRESHOLD)
        corners = [(box.left(), box.top(), box.right() + 1, box.bottom() + 1) for box in found]
        boxes = np.reshape(corners, (-1, 4)) / zoom
        sizes = sides(boxes)[:, 0] / self.aspect**0.5
        if max_size:
            # Its suppression may keep the level just above the range, which is still that object.
            largest = max_size * max(self.aspect, 1 / self.aspect) ** 0.5 / self.growth
            sizes = np.where(sizes < 1.35 * largest, np.minimum(sizes, largest), sizes)
        boxes = _reshaped(boxes, sizes, self.aspect)
        least = min_size if max_size else None
        return ranked(boxes, scores, self.label, self.growth, least, max_size)

    def variants(self) -> list[Peer]:
        """Its pyramid is coarse, so where the levels fall matters."""
        return [attrs.evolve(self, smallest=self.smallest * step) for step in (0.8, 0.9, 1, 1.1)]


def stock_faces() -> DlibDetector:
    """Its window holds a face of 73 pixels, in a head of about 80."""
    return DlibDetector(dlib.get_frontal_face_detector(), "face", 80)


def train(data: brfkit.Dataset, c: float, zoom: float = 1, core: float = 1) -> DlibDetector:
    """Boxes are forced to one shape, and crops are pasted on backgrounds, as dlib needs."""
    (label,) = data.labels
    from_crops = any(example.is_crop for example in data)
    if from_crops:
        images, boxes = _paste_crops(data, core)
    else:
        images = [brfkit.read_image(example.image) for example in data]
        boxes = [example.boxes_of(label)[0] for example in data]
        # Finer levels only hold objects smaller than any labelled, and cost dlib much time.
        zoom = min(_WINDOW / 0.8 / np.sqrt(np.percentile(areas(np.concatenate(boxes)), 2)), 1)
    images, boxes = [_zoomed(image, zoom) for image in images], [own * zoom for own in boxes]
    every = np.concatenate(boxes)
    aspect = np.median(sides(every)[:, 0] / sides(every)[:, 1])
    options = dlib.simple_object_detector_training_options()
    options.C, options.num_threads, options.add_left_right_image_flips = c, 1, True
    options.detection_window_size = int(min(_WINDOW**2, np.percentile(areas(every), 2)))
    options.upsample_limit = 0
    reachable = [own[areas(own) >= options.detection_window_size] for own in boxes]
    whole = [index for index, own in enumerate(boxes) if len(own) == len(reachable[index])]
    detector = dlib.train_simple_object_detector(
        [images[index] for index in whole],
        [_rectangles(boxes[index], aspect) for index in whole],
        options,
    )
    growth = 1 / core
    side = min(detector.detection_window_width, detector.detection_window_height)
    return DlibDetector(detector, label, side * growth, growth, aspect)


def _zoomed(image: Array, zoom: float) -> Array:
    size = round(image.shape[1] * zoom), round(image.shape[0] * zoom)
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BILINEAR))


def _reshaped(boxes: Floats, sizes: Floats, aspect: float) -> Floats:
    half = sizes[:, None] * (aspect**0.5, aspect**-0.5) / 2
    return np.hstack([centres(boxes) - half, centres(boxes) + half])


def _rectangles(boxes: Floats, aspect: float) -> list[Any]:
    corners = _reshaped(boxes, np.sqrt(areas(boxes)), aspect) - (0, 0, 1, 1)
    return [dlib.rectangle(*box) for box in corners.round().astype(int).tolist()]


def _paste_crops(data: brfkit.Dataset, core: float) -> tuple[list[Array], list[Floats]]:
    """Each crop amid a 3 x 3 block of negatives of its size, with its `core` labelled."""
    rng = np.random.default_rng(0)
    negatives = [brfkit.read_image(example.image) for example in data if not example.is_crop]
    images, boxes = [], []
    for example in data:
        if example.is_crop:
            tiles = [negatives[index] for index in rng.integers(len(negatives), size=9)]
            tiles[4] = brfkit.read_image(example.image)
            images.append(np.block([tiles[:3], tiles[3:6], tiles[6:]]))
            size = np.array(example.size[::-1])
            boxes.append(np.hstack([size * (1.5 - core / 2), size * (1.5 + core / 2)])[None])
    return images, boxes
