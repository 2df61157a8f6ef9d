"""Saving labels for other tools to correct, without ever replacing a person's work."""

import os
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import attrs

from brfkit.datasets.example import Example, as_texts
from brfkit.datasets.names import folded_name
from brfkit.datasets.reader import Writer, installed_readers
from brfkit.datasets.record import Record
from brfkit.errors import DataError, suggest


class SavedLabels(NamedTuple):
    """kept: the files that were not replaced, because someone else wrote or changed them."""

    written: list[Path]
    kept: list[Path]


def label_formats() -> dict[str, Writer]:
    """The installed formats that can be written, by name."""
    return {each.name: each for each in installed_readers() if isinstance(each, Writer)}


def save_labels(
    examples: Iterable[Example],
    labels: Iterable[str],
    folder: str | os.PathLike[str],
    format: str = "yolo",
) -> SavedLabels:
    """Write the labels of image files into `folder`, in sub-folders that mirror the images' own.

    labels: every class, in the order in which to number them.
    A file is replaced only if this function wrote it and it has not changed since. If a file that
    all the images need may not be, such as COCO's, nothing is written and DataError is raised.
    """
    writers = label_formats()
    if format not in writers:
        raise DataError(f"Labels cannot be saved as {format!r}. {suggest(format, writers)}")
    record = Record.of(_absolute(folder))
    by_stem = _by_stem(examples, record, writers[format])
    used = [label for example in by_stem.values() for label in example.labels]
    names = list(dict.fromkeys([*as_texts(labels), *used]))
    files = writers[format].write(by_stem, names, record.folder)
    kept = {name for name in files if not record.may_write(name)}
    for name in kept:
        if name.rpartition(".")[0] not in by_stem:
            raise DataError(
                f"{record.folder / name} would have to be replaced, but someone else wrote or "
                "changed it. Nothing was saved. Choose another folder."
            )
    written = [name for name in files if name not in kept]
    try:
        for name in written:
            record.write(name, files[name])
    finally:
        record.save()
    return SavedLabels(
        *([record.folder / name for name in each] for each in (written, sorted(kept)))
    )


def _absolute(path: str | os.PathLike[str]) -> Path:
    """Links stay as they are, since a linked image has a name of its own."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _by_stem(examples: Iterable[Example], record: Record, writer: Writer) -> dict[str, Example]:
    """Name each image's label file, as an earlier run did if there was one, and record the name."""
    by_image = {}
    for example in examples:
        if not isinstance(example.image, str | os.PathLike):
            raise DataError("Labels can be saved only for image files. Save the images first.")
        if example.partial and not writer.keeps_partial:
            raise DataError(f"{example.name} is partly labelled, which {writer.name} cannot say.")
        image = _absolute(example.image)
        by_image[image] = attrs.evolve(example, image=image)
    outside = [image.parent for image in by_image if not image.is_relative_to(record.folder)]
    root = Path(os.path.commonpath(outside or [record.folder]))
    stems = {image: stem for stem, image in record.images.items()}
    owners = {folded_name(stem): image for image, stem in stems.items() if image.exists()}
    for image in by_image:
        if image not in stems:
            top = record.folder if image.is_relative_to(record.folder) else root
            stem = next(_free_stems(image, top, owners, writer))
            stems[image], owners[folded_name(stem)], record.images[stem] = stem, image, image
    return {stems[image]: example for image, example in by_image.items()}


def _free_stems(image: Path, top: Path, owners: dict[str, Path], writer: Writer) -> Iterator[str]:
    """Names for an image's label file, best first. owners: the image of each name that is taken."""
    path = PurePosixPath(image.relative_to(top).as_posix())
    stem = str(path.with_suffix(""))
    owner = owners.get(folded_name(stem))
    if folded_name(path.stem) in writer.reserved_stems or (owner and owner.parent == image.parent):
        # a.png and a.jpg in one folder are told apart by keeping the second one's extension.
        stem = str(path)
    # A namesake from another run's folder goes into a sub-folder, where it can keep its name.
    for candidate in (stem if number == 1 else f"{number}/{stem}" for number in count(1)):
        if folded_name(candidate) not in owners:
            yield candidate
