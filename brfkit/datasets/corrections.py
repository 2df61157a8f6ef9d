"""The labels that `brfkit label` saves in FOLDER/brfkit-labels, which overrule the folder's own."""

import os
from collections import defaultdict
from pathlib import Path

import attrs

from brfkit.datasets.collector import Collector, NoLabelsError, unlabelled_note
from brfkit.datasets.dataset import Dataset, Example
from brfkit.datasets.file_readers import FilePerImage
from brfkit.datasets.layout import CORRECTIONS, folders_in, images_in
from brfkit.datasets.reader import installed_readers
from brfkit.datasets.splits import choose_split, is_named_for, usual_splits_in
from brfkit.support.files import files_below


def correction_folders(folder: Path) -> dict[Path, Path]:
    """Each folder of corrections to images in or below `folder`, with the folder of those images.

    The labelling page may have been opened on a folder above, or on a split up to two levels below.
    """
    inner = folders_in(folder)
    below = [*inner, *(each for outer in inner for each in folders_in(outer))]
    places = {each / CORRECTIONS: each for each in below}
    return _existing(dict.fromkeys(_mirrors(folder), folder) | places)


def noting_unread(data: Dataset) -> Dataset:
    """Add a problem if the images have corrections, which are read only with their folder."""
    folders = sorted({Path(example.name).parent for example in data})
    unread = _existing({each: top for folder in folders for each, top in _mirrors(folder).items()})
    notes = [
        f"{top / CORRECTIONS} is not read, since other labels were named. To read both, give {top}."
        for top in dict.fromkeys(unread.values())
    ]
    return attrs.evolve(data, problems=(*data.problems, *notes))


def _mirrors(folder: Path) -> dict[Path, Path]:
    """Where corrections to a folder's images may be: `top`/brfkit-labels/..., mapped to `top`.

    `top` is the folder itself, or any folder above it.
    """
    return {top / CORRECTIONS / folder.relative_to(top): top for top in (folder, *folder.parents)}


def _existing(places: dict[Path, Path]) -> dict[Path, Path]:
    # `Path.is_dir` fails in a folder that may not be read.
    return {key: value for key, value in places.items() if os.path.isdir(key)}  # noqa: PTH112


def corrected(own: Dataset, folder: Path, split: str | None) -> Dataset:
    """The labels read from `folder`, which may be none, with the corrections to its images."""
    collector = _collected(folder)
    try:
        corrections = collector.dataset(complete=False, labels=own.labels)
    except NoLabelsError:
        if not own.examples:
            raise
        return attrs.evolve(own, problems=(*own.problems, *collector.problems))
    examples = {Path(example.name): example for example in own}
    chosen, others = _of_the_split(corrections, own, folder, split)
    examples |= {Path(example.name): example for example in chosen}
    beside = {
        image
        for parent in {Path(each.name).parent for each in chosen}
        for image in images_in(parent)
    }
    unlabelled = sorted({*own.unlabelled, *(beside if split is None else ())} - examples.keys())
    # The count of unlabelled images is made anew, since the corrections may have labelled some.
    outdated = unlabelled_note(own.unlabelled) if own.unlabelled else None
    problems = [each for each in own.problems if not (outdated and each.endswith(outdated))]
    problems += corrections.problems
    if unlabelled:
        problems.append(f"{folder}: {unlabelled_note(unlabelled)}")
    if others:
        problems.append(
            f"{folder}: {CORRECTIONS} also labels images that are not in this split, such as "
            f"{others[0].name}. They are left out."
        )
    return attrs.evolve(
        Dataset.of(sorted(examples.values(), key=lambda example: example.name), problems),
        label_files=own.label_files + corrections.label_files,
        unlabelled=tuple(unlabelled),
    )


def _collected(folder: Path) -> Collector:
    readers = [reader for reader in installed_readers() if isinstance(reader, FilePerImage)]
    suffixes = {suffix for reader in readers for suffix in reader.suffixes}
    places = correction_folders(folder)
    collector = Collector(next(iter(places)))
    for top, images in places.items():
        by_folder = defaultdict(list)
        for file in files_below(top, lambda file: file.suffix.lower() in suffixes):
            by_folder[file.parent].append(file)
        for parent, files in by_folder.items():
            # A deleted image must not pass its labels to a namesake in another folder.
            collector.look_in(images / parent.relative_to(top), exact=True)
            collector.label_files += files
            for file in files:
                if reader := next((each for each in readers if each.recognises(file)), None):
                    reader.collect(file, collector)
                else:
                    collector.problems.append(f"{file} is not a label file. It is left out.")
    return collector


def _of_the_split(
    corrections: Dataset, own: Dataset, folder: Path, split: str | None
) -> tuple[list[Example], list[Example]]:
    """The corrections that belong with `own`, and those that are to be reported as left out.

    One belongs if `own` knows its image, or if the image's folders are named for the same split.
    """

    def folders(image: Path) -> tuple[str, ...]:
        return image.parent.relative_to(folder).parts if image.is_relative_to(folder) else ()

    def splits(image: Path) -> set[str]:
        return usual_splits_in(" ".join(folders(image)))

    images = {Path(example.name): example for example in corrections}
    known = {Path(example.name) for example in own}.union(own.unlabelled)
    if split is not None:
        if not known:
            split = choose_split(
                {name for image in images for name in folders(image)}, split, folder
            )
        fitting = {image for image in images if is_named_for(" ".join(folders(image)), split)}
    else:
        present = {name for image in known or images for name in splits(image)}
        if present and not known:
            # This raises if there are several splits to choose from.
            choose_split(sorted(present), None, folder)
        fitting = {image for image in images if splits(image) <= present}
    fitting |= known
    chosen = [example for image, example in images.items() if image in fitting]
    strays = [
        example
        for image, example in images.items()
        if image not in fitting and (split is None or not splits(image))
    ]
    return chosen, strays
