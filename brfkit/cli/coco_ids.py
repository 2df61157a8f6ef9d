"""The ids that a COCO data set gives to the images and labels of a run."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from brfkit.datasets.dataset import DEFAULT_LABEL
from brfkit.datasets.documents import expecting, read_json
from brfkit.errors import DataError

_FOLDERS_ABOVE = 2
"""As from images/val2017/ to the folder that holds annotations/."""
DETECTIONS_DESCRIPTION = "Detections by brfkit"
"""Stands at the start of `--format coco` output, whose ids are not those of a data set."""


class CocoIds(NamedTuple):
    """images: by file name, or None to number them in order. categories: by label."""

    images: dict[str, object] | None
    categories: dict[str, object]


def coco_ids(
    files: Sequence[Path], labels: Sequence[str], named: Path | None, note: Callable[[str], None]
) -> CocoIds:
    """From the named COCO file, or else from the nearest one that lists the images."""
    found = (named, _ids_in(named, files, labels)) if named else _nearest(files, labels)
    if found is None:
        note(
            "No COCO file near the images lists them, so they and the labels are numbered from 1, "
            "as by --format coco. To use a data set's own ids, name its file with --annotations."
        )
        return CocoIds(None, {label: number for number, label in enumerate(labels, 1)})
    path, ids = found
    if not ids.images or not ids.categories:
        lacking = f"the labels {', '.join(labels)}" if ids.images else "the images"
        raise DataError(f"{path} lists none of {lacking}. Name another with --annotations.")
    note(f"The ids are those of {path}.")
    unlisted = [str(file) for file in files if str(file) not in ids.images]
    for missing in unlisted, [label for label in labels if label not in ids.categories]:
        if missing:
            more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
            note(f"Left out, as that file has no id for them: {missing[0]}{more}.")
    return ids


def _nearest(files: Sequence[Path], labels: Sequence[str]) -> tuple[Path, CocoIds] | None:
    for candidates in _candidates(files[0].parent.resolve()) if files else ():
        listing = {}
        for path in candidates:
            with suppress(DataError):
                if (ids := _ids_in(path, files, labels)).images:
                    listing[path] = ids
        usable = {path: ids for path, ids in listing.items() if ids.categories} or listing
        if any(ids != next(iter(usable.values())) for ids in usable.values()):
            names = " and ".join(map(str, usable))
            raise DataError(f"{names} give these images different ids. Choose with --annotations.")
        if usable:
            return next(iter(usable.items()))
    return None


def _candidates(folder: Path) -> Iterator[list[Path]]:
    """Groups of JSON files, nearest first. In each place, those named for the folder lead."""
    for place in [folder, *folder.parents][: _FOLDERS_ABOVE + 1]:
        paths = sorted([*place.glob("[!.]*.json"), *place.glob("[aA]nnotations/[!.]*.json")])
        paths = [path for path in paths if _may_be_ground_truth(path)]
        yield [path for path in paths if folder.name in path.stem]
        yield [path for path in paths if folder.name not in path.stem]


def _may_be_ground_truth(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return DETECTIONS_DESCRIPTION.encode() not in file.read(256)
    return False


def _ids_in(path: Path, files: Sequence[Path], labels: Sequence[str]) -> CocoIds:
    document = read_json(path)
    with expecting("a COCO file, with `images` and `categories`", path):
        by_name = defaultdict(list)
        for image in document["images"]:
            # This kind of path takes either slash.
            parts = PureWindowsPath(image["file_name"]).parts
            by_name[parts[-1]].append((parts, image["id"]))
        images = {str(file): _image_id(file, by_name[file.name], path.parent) for file in files}
        listed = {name: number for name, number in images.items() if number is not None}
        return CocoIds(listed, _category_ids(document, labels))


def _image_id(file: Path, namesakes: list[tuple[tuple[str, ...], object]], base: Path) -> object:
    """The id of the one entry whose path ends most like the file's, or None.

    namesakes: the path and id of each entry with this file name. One whose path leads from `base`
    to another file does not count.
    """
    real = file.parent.resolve() / file.name
    fitting = defaultdict(list)
    for parts, image_id in namesakes:
        meant = base.joinpath(*parts)
        if not (meant.exists() and file.exists()) or meant.samefile(file):
            shared = max(n for n in range(1, len(parts) + 1) if parts[-n:] == real.parts[-n:])
            fitting[shared].append(image_id)
    best = fitting[max(fitting, default=0)]
    return best[0] if len(best) == 1 else None


def _category_ids(document: Any, labels: Sequence[str]) -> dict[str, object]:
    # Roboflow adds a parent category without objects, often under the name of a class.
    uses = Counter(entry["category_id"] for entry in document.get("annotations", ()))
    categories = sorted(document["categories"], key=lambda category: uses[category["id"]])
    ids = {str(category["name"]): category["id"] for category in categories}
    if list(labels) == [DEFAULT_LABEL] and DEFAULT_LABEL not in ids and len(uses) == 1:
        return {DEFAULT_LABEL: next(iter(uses))}
    return {label: ids[label] for label in labels if label in ids}
