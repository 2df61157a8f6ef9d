"""From the paths that a user gives to one data set."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import cast

from brfkit.contracts import Reader
from brfkit.datasets.dataset import DEFAULT_LABEL, Dataset, Example
from brfkit.errors import DataError, suggest
from brfkit.images import image_size, list_images
from brfkit.registry import installed

PathLike = str | os.PathLike[str]


def read_dataset(
    path: PathLike | None = None,
    split: str | None = None,
    labels: Iterable[str] | str | None = None,
    *,
    crops: PathLike | None = None,
    negatives: Iterable[PathLike] | PathLike = (),
) -> Dataset:
    """Read labelled images. The format is recognised from the files.

    path: an annotation file, or a folder that holds one data set.
    split: one of its split lists or sub-folders.
    labels: the classes of interest. By default, all.
    crops: a folder of images that each show just the object. They take the one label of
        interest, or "object" if there is none.
    negatives: folders of images without the object, of any size from one window up.
    """
    wanted = [labels] if isinstance(labels, str) else list(labels or ())
    folders = [negatives] if isinstance(negatives, str | os.PathLike) else list(negatives)
    if path is None and crops is None and not folders:
        raise DataError("No data was given. Give labelled images, or crops and negatives.")
    if path is None and split is not None:
        raise DataError(f"The split {split!r} needs labelled images to choose from.")
    data = Dataset((), wanted) if path is None else _read_labelled(Path(path), split)
    if wanted:
        data = data.select(wanted)
    if crops is not None:
        if len(data.labels) > 1:
            raise DataError(
                f"Crops show one class. Choose its label from {', '.join(data.labels)}."
            )
        data += _read_folder(Path(crops), data.labels[0] if data.labels else DEFAULT_LABEL)
    for folder in folders:
        data += _read_folder(Path(folder), None)
    return data


def as_dataset(data: Dataset | PathLike) -> Dataset:
    return data if isinstance(data, Dataset) else read_dataset(data)


def _read_labelled(path: Path, split: str | None) -> Dataset:
    if not path.exists():
        raise DataError(f"{path} does not exist.")
    if reader := reader_for(path):
        return reader.read(path, split)
    inner = sorted(path.iterdir()) if path.is_dir() else []
    splits = {
        folder.name: (reader, folder)
        for folder in inner
        if folder.is_dir() and not folder.name.startswith(".") and (reader := reader_for(folder))
    }
    if not splits:
        formats = ", ".join(entry.part.name for entry in installed().of_kind(Reader))
        raise DataError(
            f"{path} holds no labels in a known format ({formats}). For a folder of cut-out "
            "objects use --crops, and for images without the object --negatives."
        )
    if split is None and len(splits) > 1:
        raise DataError(f"{path} holds several data sets: {', '.join(splits)}. Choose a --split.")
    if split is not None and split not in splits:
        raise DataError(f"{path} has no split {split!r}. {suggest(split, splits)}")
    reader, folder = splits[split or next(iter(splits))]
    return reader.read(folder, None)


def reader_for(path: Path) -> Reader | None:
    readers = [cast(Reader, entry.part()) for entry in installed().of_kind(Reader)]
    willing = [reader for reader in readers if reader.recognises(path)]
    if len(willing) > 1:
        formats = " and ".join(reader.name for reader in willing)
        raise DataError(f"{path} holds labels as both {formats}. Name the label file to read.")
    return willing[0] if willing else None


def _read_folder(folder: Path, crop_label: str | None) -> Dataset:
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder.")
    examples, problems = [], []
    for path in list_images(folder):
        try:
            height, width = size = image_size(path)
        except DataError as error:
            problems.append(f"{error} It is left out.")
            continue
        if crop_label is None:
            examples.append(Example(path, size))
        else:
            examples.append(Example(path, size, [0, 0, width, height], [crop_label], is_crop=True))
    if not examples:
        raise DataError(
            f"{folder} holds no image that can be read. {''.join(problems[:1])}".strip()
        )
    return Dataset.of(examples, problems)
