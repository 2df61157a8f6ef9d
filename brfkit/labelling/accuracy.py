"""How good the proposals are, judged only on images that the proposing model had not seen."""

from collections.abc import Mapping
from typing import NamedTuple

from brfkit.evaluation.matching import FALSE_ALARM, match
from brfkit.labelling.proposals import Proposals
from brfkit.labelling.shapes import ImageLabels, boxes_of

JUDGED_IMAGES = 10
"""Enough for a steady figure, and few enough that it follows the model as that improves."""


class Tally(NamedTuple):
    """right, wrong: proposals that do and do not meet an object of their class at IoU 0.5."""

    images: int
    objects: int
    right: int
    wrong: int


def recent_accuracy(unseen: Mapping[int, Proposals], labelled: Mapping[int, ImageLabels]) -> Tally:
    """The tally of the images finished last, since older ones judged older models.

    unseen: what was proposed on each image by the last model that had learnt nothing from it.
    labelled: the most recently changed image last.
    """
    judged = [index for index, own in labelled.items() if own.finished and index in unseen]
    tallies = [_tally(unseen[index].likely(), labelled[index]) for index in judged[-JUDGED_IMAGES:]]
    return Tally(*map(sum, zip(Tally(0, 0, 0, 0), *tallies, strict=True)))


def _tally(proposals: Proposals, labels: ImageLabels) -> Tally:
    right = wrong = 0
    for label in set(proposals.labels.tolist()):
        objects, ignored = (
            boxes_of(shape for shape in shapes if shape.label == label)
            for shapes in (labels.of_kind("object"), labels.of_kind("ignored"))
        )
        (outcomes,) = match(proposals.boxes[proposals.labels == label], objects, ignored, [0.5])
        right += int((outcomes >= 0).sum())
        wrong += int((outcomes == FALSE_ALARM).sum())
    return Tally(1, len(labels.of_kind("object")), right, wrong)
