"""What a detector finds in one image."""

from collections.abc import Iterator

import attrs

from brfkit.support.arrays import Array, Floats


@attrs.frozen(eq=False)
class Detections:
    """What was found in one image, best first.

    boxes: float (n, 4) x1, y1, x2, y2, far edge exclusive. A box sticks out of the image where
        the object seems to.
    scores: (n,) in 0..1. labels: (n,) class names.
    """

    boxes: Floats
    scores: Floats
    labels: Array

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[tuple[list[float], float, str]]:
        """(box, score, label) for each detection."""
        return zip(self.boxes.tolist(), self.scores.tolist(), self.labels.tolist(), strict=True)

    def select(self, which: Array) -> "Detections":
        """The detections picked by a mask or by indices."""
        return Detections(self.boxes[which], self.scores[which], self.labels[which])
