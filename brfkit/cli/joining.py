"""Several DATA arguments as one data set."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import read_dataset
from brfkit.errors import NoSuchSplitError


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
    data = Dataset.joined(_read_each(paths, split, partial))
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
