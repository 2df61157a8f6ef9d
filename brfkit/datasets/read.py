"""From the paths that a user gives to one data set."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath

import attrs

from brfkit.datasets.collector import NoLabelsError
from brfkit.datasets.corrections import corrected, correction_folders, noting_unread
from brfkit.datasets.dataset import DEFAULT_LABEL, Dataset, Example
from brfkit.datasets.documents import read_json, read_xml, read_yaml
from brfkit.datasets.layout import CORRECTIONS, existing_path, folders_in, label_files
from brfkit.datasets.reader import Reader, installed_readers
from brfkit.datasets.splits import choose_split, is_named_for
from brfkit.errors import DataError
from brfkit.media.images import every_picture, list_images

type PathLike = str | os.PathLike[str]

LABEL_SUFFIXES = frozenset(
    [".csv", ".dat", ".data", ".json", ".labels", ".tsv", ".txt", ".xml", ".yaml", ".yml"]
)
_MAX_WRAPPERS = 2
"""Folders that hold only one other folder, as unpacking an archive leaves."""
_PARSERS: dict[str, Callable[[Path], object]] = {
    ".json": read_json,
    ".xml": read_xml,
    ".yaml": read_yaml,
    ".yml": read_yaml,
}


class _UnknownFormatError(NoLabelsError):
    """No reader recognises the path."""


def read_dataset(
    path: PathLike | None = None,
    split: str | None = None,
    labels: Iterable[str] | str | None = None,
    *,
    crops: PathLike | None = None,
    negatives: Iterable[PathLike] | PathLike = (),
    partial: bool = False,
) -> Dataset:
    """Read labelled images. The format is recognised from the files.

    path: an annotation file, or a folder that holds one data set.
    split: one of its split lists or sub-folders.
    labels: the classes of interest. By default, all.
    crops: a folder of images that each show just the object. They take the one label of
        interest, or "object" if there is none.
    negatives: folders of images without the object, of any size from one window up.
    partial: the boxes in `path` are right, but its images may hold other, unlabelled objects.
    """
    wanted = [labels] if isinstance(labels, str) else list(labels or ())
    folders = [negatives] if isinstance(negatives, str | os.PathLike) else list(negatives)
    if path is None and crops is None and not folders:
        raise DataError("No data was given. Give labelled images, or crops and negatives.")
    if path is None and split is not None:
        raise DataError(f"The split {split!r} needs labelled images to choose from.")
    data = Dataset((), wanted) if path is None else _read_corrected(Path(path), split)
    if partial:
        data = attrs.evolve(data, examples=[attrs.evolve(each, partial=True) for each in data])
    if wanted:
        data = data.select(wanted)
    parts = [data]
    if crops is not None:
        if len(data.labels) > 1:
            raise DataError(
                f"Crops show one class. Choose it from {', '.join(data.labels)} with --label."
            )
        parts.append(_read_folder(Path(crops), data.labels[0] if data.labels else DEFAULT_LABEL))
    parts += [_read_folder(Path(folder), None) for folder in folders]
    return Dataset.joined(parts) if parts[1:] else data


def as_dataset(data: Dataset | PathLike) -> Dataset:
    return data if isinstance(data, Dataset) else read_dataset(data)


def reader_for(path: Path) -> Reader | None:
    willing = _willing_readers(path)
    if len(willing) > 1:
        formats = " and ".join(reader.name for reader in willing)
        raise DataError(
            f"{path} holds labels as both {formats}. Name the label file or folder to read, "
            "or move the other away."
        )
    return willing[0] if willing else None


def _willing_readers(path: Path) -> list[Reader]:
    return [reader for reader in installed_readers() if reader.recognises(path)]


def _read_corrected(path: Path, split: str | None) -> Dataset:
    # Readers look in the folders above, which a relative path may not name.
    found = existing_path(Path.cwd(), PurePosixPath(path.as_posix()))
    if found is None:
        raise DataError(f"{path} does not exist.")
    if found.name == CORRECTIONS and found.is_dir():
        return corrected(Dataset((), ()), found.parent, split)
    if found.is_file() or not correction_folders(found):
        return noting_unread(_read_labelled(found, split))
    try:
        own = _read_labelled(found, split)
    except NoLabelsError as error:
        is_bare = isinstance(error, _UnknownFormatError) and not _first_damage(found)
        own = Dataset((), (), [] if is_bare else [str(error)])
    return corrected(own, found, split)


def _read_labelled(path: Path, split: str | None) -> Dataset:
    folder = path
    for _ in range(_MAX_WRAPPERS + 1):
        if reader := reader_for(folder):
            return reader.read(folder, split)
        inner = folders_in(folder)
        if sets := {each.name: each for each in inner if _willing_readers(each)}:
            first, *others = sets
            # A lone folder that is not itself the split, such as VOCdevkit/VOC2007, holds it.
            if split and not others and not is_named_for(first, split):
                return _read_labelled(sets[first], split)
            return _read_labelled(sets[choose_split(sets, split, folder)], None)
        if len(inner) != 1:
            break
        folder = inner[0]
    formats = ", ".join(reader.name for reader in installed_readers())
    remedy = (
        "Compare its headings or keys with those in docs/data.md."
        if path.is_file()
        else "`brfkit label` labels a folder of photographs. Cut-out objects to train on go in "
        "--crops, and images without any in --negatives."
    )
    raise _UnknownFormatError(
        f"{path} holds no labels in a known format ({formats}). {_first_damage(path)}{remedy}"
    )


def _first_damage(path: Path) -> str:
    """Why a file that might have been the labels could not even be recognised."""
    try:
        for suffix, parse in _PARSERS.items():
            for file in label_files(path, (suffix,), Path.is_file)[:3]:
                parse(file)
    except DataError as error:
        return f"{error} "
    others = label_files(path, (*_PARSERS, ".csv", ".dat"), Path.is_file) if path.is_dir() else []
    cause = "fits none of them, or holds scored detections, which are read only if named"
    return f"{others[0]} {cause}. " if others else ""


def _read_folder(folder: Path, crop_label: str | None) -> Dataset:
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder.")
    examples, problems = [], []
    for path in list_images(folder):
        try:
            pictures = every_picture(path)
        except DataError as error:
            problems.append(f"{error} It is left out.")
            continue
        for image, (height, width) in pictures:
            boxes, labels = ([[0, 0, width, height]], [crop_label]) if crop_label else ([], [])
            examples.append(Example(image, (height, width), boxes, labels))
    if not examples:
        raise DataError(
            f"{folder} holds no image that can be read. {''.join(problems[:1])}".strip()
        )
    return Dataset.of(examples, problems)
