"""Several DATA arguments as one data set."""

import operator
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.datasets.read import read_dataset
from brfkit.errors import DataError, NoSuchSplitError

_SAME_WITHIN_PIXELS = 1
"""Formats round coordinates differently."""


def read_joined(
    paths: Sequence[Path],
    split: str | None,
    labels: Sequence[str],
    crops: Path | None,
    negatives: Sequence[Path],
    partial: bool,
) -> Dataset:
    """As `read_dataset`. A label or a split need be in only one of the data sets."""
    paths = list({path.resolve(): path for path in paths}.values())
    if len(paths) < 2:
        path = paths[0] if paths else None
        return read_dataset(path, split, labels, crops=crops, negatives=negatives, partial=partial)
    parts = _read_each(paths, split, partial)
    data = attrs.evolve(reduce(operator.add, parts), examples=_each_image_once(parts))
    if labels:
        data = data.select(labels)
    if crops is not None:
        data += read_dataset(labels=data.labels, crops=crops)
    return data + read_dataset(negatives=negatives) if negatives else data


def _read_each(paths: Sequence[Path], split: str | None, partial: bool) -> list[Dataset]:
    parts, without_split = [], 0
    for path in paths:
        try:
            parts.append(read_dataset(path, split, partial=partial))
        except NoSuchSplitError:
            without_split += 1
            if without_split == len(paths):
                raise
            # Newly labelled images seldom come in splits.
            whole = read_dataset(path, partial=partial)
            remark = f"{path} has no split {split!r}, so all of it is used."
            parts.append(attrs.evolve(whole, problems=(remark, *whole.problems)))
    return parts


def _each_image_once(parts: Sequence[Dataset]) -> list[Example]:
    """Left as two examples, an image would teach the objects of each as the other's background."""
    examples: dict[str, Example] = {}
    classes: dict[str, set[str]] = {}
    for part in parts:
        for example in part:
            known = classes.setdefault(example.name, set())
            if earlier := examples.get(example.name):
                for label in sorted(known.intersection(part.labels)):
                    _check_agreement(earlier, example, label)
            examples[example.name] = _merged(earlier, example, known) if earlier else example
            known.update(part.labels)
    return list(examples.values())


def _check_agreement(first: Example, second: Example, label: str) -> None:
    own, other = (np.sort(each.boxes_of(label)[0], axis=0) for each in (first, second))
    if own.shape != other.shape or not np.allclose(own, other, atol=_SAME_WITHIN_PIXELS):
        raise DataError(
            f"Two of the data sets give {first.name} different boxes of {label!r}. Remove the "
            "image from one of them."
        )


def _merged(first: Example, second: Example, known: set[str]) -> Example:
    """`first`, with the boxes that `second` has of other classes than the `known` ones."""
    new = [index for index, label in enumerate(second.labels) if label not in known]
    return attrs.evolve(
        first,
        boxes=np.vstack([first.boxes, second.boxes[new]]),
        labels=[*first.labels, *(second.labels[index] for index in new)],
        ignored=[*first.ignored, *second.ignored[new]],
        outlines=[*first.outlines, *(second.outlines[index] for index in new)],
        partial=first.partial or second.partial,
        rejected=np.vstack([first.rejected, second.rejected]),
    )
