"""What a detector finds in one image."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self, overload

import attrs
import numpy as np
from PIL import Image

from brfkit.media.drawing import draw_detections
from brfkit.media.images import ImageSource, read_image
from brfkit.media.notebook import detections_html
from brfkit.support.arrays import Array, Floats
from brfkit.support.boxes import box_corners

CORNER_COLUMNS = [f"corner{number}_{axis}" for number in "1234" for axis in "xy"]

type Selection = slice | Sequence[int] | Array


class Detection(NamedTuple):
    box: list[float]
    score: float
    label: str


def _alphabetical_ids(found: Detections) -> Array:
    return np.unique(found.labels, return_inverse=True)[1]


@attrs.frozen(eq=False)
class Detections:
    """What was found in one image, best first.

    boxes: float (n, 4) x1, y1, x2, y2, far edge exclusive. A box sticks out of the image where
        the object seems to.
    scores: (n,) in 0..1. labels: (n,) class names.
    class_ids: (n,) indices into the detector's labels. If not given, the labels that occur are
        numbered in alphabetical order.
    angles: (n,) in degrees, or None if the model has no angles.
    """

    boxes: Floats
    scores: Floats
    labels: Array
    class_ids: Array = attrs.Factory(_alphabetical_ids, takes_self=True)
    _corners: Floats | None = attrs.field(default=None, repr=False)
    angles: Floats | None = None

    @property
    def corners(self) -> Floats:
        """(n, 4, 2) x and y round each oriented box, or clockwise round the upright one."""
        return box_corners(self.boxes) if self._corners is None else self._corners

    def _repr_html_(self) -> str:
        return detections_html(self)

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Detection]:
        """(box, score, label) for each detection."""
        return map(
            Detection, self.boxes.tolist(), self.scores.tolist(), self.labels.tolist(), strict=True
        )

    @overload
    def __getitem__(self, which: int) -> Detection: ...
    @overload
    def __getitem__(self, which: Selection) -> Self: ...
    def __getitem__(self, which: int | Selection) -> Detection | Self:
        """A number gives one (box, score, label). A slice, a mask or indices give Detections."""
        if isinstance(which, int | np.integer):
            return next(iter(self.select([which])))
        return self.select(which)

    def select(self, which: Selection) -> Self:
        """The detections picked by a slice, a mask or indices."""
        columns = {field.alias: getattr(self, field.name) for field in attrs.fields(Detections)}
        picked = {name: column[which] for name, column in columns.items() if column is not None}
        return attrs.evolve(self, **picked)

    def to_dict(self) -> dict[str, Array]:
        """A column for each figure, as `pandas.DataFrame` takes them."""
        columns = {"label": self.labels, "class_id": self.class_ids, "score": self.scores}
        columns |= zip(("x1", "y1", "x2", "y2"), self.boxes.reshape(-1, 4).T, strict=True)
        if self.angles is not None:
            columns["angle"] = self.angles
            columns |= zip(CORNER_COLUMNS, self.corners.reshape(-1, 8).T, strict=True)
        return columns

    def draw(self, image: ImageSource, *, bgr: bool = False) -> Image.Image:
        """An RGB copy of the image with each outline, label and score drawn on it.

        bgr: the image is an array in OpenCV's order of colours.
        """
        pixels = read_image(image)
        if bgr and isinstance(image, np.ndarray) and pixels.ndim == 3:
            pixels = pixels[:, :, ::-1]
        captions = [f"{label} {score:.2f}" for _, score, label in self]
        if self.angles is not None:
            turned = zip(captions, self.angles.tolist(), strict=True)
            captions = [f"{caption} {round(angle)}°" for caption, angle in turned]
        return draw_detections(pixels, self.corners, self.labels.tolist(), captions)
