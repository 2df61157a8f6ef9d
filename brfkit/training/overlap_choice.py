"""Choosing the overlap that suppression allows, from how crowded the training boxes are."""

import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.model.scan_settings import ScanSettings
from brfkit.support.arrays import Floats
from brfkit.support.boxes import iou, similar_pairs
from brfkit.training.settings import ScanOptions

_LEAST, _MOST = 0.3, 0.7
"""The range of the overlap. Lower would suppress neighbours that the training images happen not to
show, and higher would keep several boxes on most objects."""
_PERCENTILE = 95
"""The overlap suits this percentage of the boxes. Suiting the most crowded ones too would let
through more duplicate detections everywhere."""
_SLACK = 0.0513
"""Added because detections are less exact than labels. The odd digits avoid the simple fractions by
which windows on a grid overlap, so that no decision depends on rounding."""
_SAME_OBJECT = 0.8
"""Two boxes that overlap more than this are one object that was labelled twice."""


def choose_scan(data: Dataset, options: ScanOptions) -> ScanSettings:
    """The settings that a model stores, with a number in place of "auto"."""
    overlap = _needed_overlap(data) if options.overlap == "auto" else options.overlap
    return ScanSettings(options.levels_per_octave, overlap, options.voting)


def _needed_overlap(data: Dataset) -> float:
    overlaps = [
        _greatest_overlaps(example.boxes_of(label)[0])
        for example in data
        for label in set(example.labels).intersection(data.labels)
    ]
    crowded = round(float(np.percentile(np.concatenate(overlaps), _PERCENTILE)), 2)
    return min(max(round(crowded + _SLACK, 4), _LEAST), _MOST)


def _greatest_overlaps(boxes: Floats) -> Floats:
    """Each box's greatest IoU with another object."""
    greatest = np.zeros(len(boxes))
    if len(boxes) > 1:
        rows, _, values = similar_pairs(boxes, boxes, iou, _LEAST / 2)
        np.maximum.at(greatest, rows, values * (values <= _SAME_OBJECT))
    return greatest
