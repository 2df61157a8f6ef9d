"""A detector's worst false alarms and misses, with a picture of each."""

import io
from collections.abc import Mapping, Sequence

import attrs
from PIL import Image

from brfkit.datasets.dataset import Dataset, Example
from brfkit.evaluation.matching import FALSE_ALARM
from brfkit.evaluation.pairing import pairs
from brfkit.media.drawing import close_up
from brfkit.media.images import read_image
from brfkit.runtime.detections import Detections
from brfkit.studies.measuring import Protocol
from brfkit.support.arrays import Floats

_PICTURE_SIDE = 192
_CONTEXT = 1.8
_FOUND_COLOUR, _LABELLED_COLOUR = "#ff4136", "#2ee66b"


@attrs.frozen(eq=False)
class Mistake:
    """A wrong detection or a missed object. An object that nothing matched has no score."""

    example: Example
    label: str
    box: Floats
    score: float | None
    is_miss: bool

    def picture(self) -> bytes:
        """A JPEG of the place, with this label's objects in green and a false alarm in red."""
        outlines = [(box, _LABELLED_COLOUR, 1) for box in self.example.boxes_of(self.label)[0]]
        outlines.append((self.box, _LABELLED_COLOUR if self.is_miss else _FOUND_COLOUR, 3))
        whole = Image.fromarray(read_image(self.example.image))
        picture = close_up(whole, self.box, _CONTEXT, _PICTURE_SIDE, outlines)
        content = io.BytesIO()
        picture.save(content, "JPEG", quality=85)
        return content.getvalue()


def mistakes(
    found: Sequence[Detections],
    data: Dataset,
    protocol: Protocol,
    thresholds: Mapping[str, float],
    names: Mapping[str, str],
) -> tuple[list[Mistake], list[Mistake]]:
    """At the operating point: false alarms by falling score, and misses by rising score."""
    alarms, misses = [], []
    for pair in pairs(found, data, thresholds, names):
        example, name, mine, threshold = pair.example, pair.name, pair.found, thresholds[pair.label]
        (outcomes,) = pair.outcomes([protocol.iou], protocol.similarity)
        wrong = mine.select((outcomes == FALSE_ALARM) & (mine.scores >= threshold))
        for box, score in zip(wrong.boxes, wrong.scores.tolist(), strict=True):
            alarms.append(Mistake(example, name, box, score, is_miss=False))
        scores = dict(zip(outcomes.tolist(), mine.scores.tolist(), strict=True))
        for index, box in enumerate(pair.objects):
            if scores.get(index, -1) < threshold:
                misses.append(Mistake(example, name, box, scores.get(index), is_miss=True))
    return sorted(alarms, key=_score, reverse=True), sorted(misses, key=_score)


def _score(mistake: Mistake) -> float:
    return -1 if mistake.score is None else mistake.score
