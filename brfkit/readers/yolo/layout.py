"""Where a YOLO data set keeps its images, their lists and their label files."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path

from brfkit.plugin import (
    files_in,
    folded_name,
    folders_in,
    images_in,
    is_image_name,
    name_before_upload,
    sub_folder,
    usual_splits_in,
)
from brfkit.readers.signatures import head_lines
from brfkit.readers.yolo.config import resolve
from brfkit.readers.yolo.rows import starts_with_a_row

type LabelFinder = Callable[[Path], Path | None]
_CVAT_FOLDER = re.compile(r"obj_\w+_data")
_LINES_TRIED = 20


def image_folders(path: Path) -> dict[str, Path]:
    """The images of a data set that has no file of settings, by split."""
    folder = path.parent if path.is_file() else path
    root = folder.parent if folder.name.lower() == "labels" else folder
    if exported := [inner for inner in folders_in(root) if _CVAT_FOLDER.fullmatch(inner.name)]:
        return {inner.name: inner for inner in exported}
    images = sub_folder(root, "images")
    if images is None:
        return {root.name: folder if images_in(folder) else root}
    if images_in(images):
        return {root.name: images}
    return {inner.name: inner for inner in folders_in(images)}


def image_lists(path: Path) -> dict[str, Path]:
    """Darknet's lists of labelled images: a named one, or those in a folder named for splits."""
    files = [file for file in files_in(path, ".txt") if file == path or usual_splits_in(file.stem)]
    return {file.stem: file for file in files if _lists_labelled_images(file)}


def _lists_labelled_images(file: Path) -> bool:
    lines = head_lines(file)
    if not lines or not is_image_name(lines[0]):
        return False
    images = filter(None, (resolve(line, None, file) for line in lines[:_LINES_TRIED]))
    return any(map(starts_with_a_row, filter(None, map(label_finder(), images))))


def label_folder(images: Path) -> Path | None:
    """The same path with its last images folder changed to labels, or else labels/ inside it."""
    for folder in (images, *images.parents):
        if folder.name.lower() in ("images", "jpegimages") and (
            labels := sub_folder(folder.parent, "labels")
        ):
            return labels / images.relative_to(folder)
    return sub_folder(images, "labels")


def label_finder() -> LabelFinder:
    """Gives an image's label file, listing each folder once."""

    @cache
    def files_of(images: Path) -> list[Path]:
        folders = filter(None, (images, label_folder(images)))
        return [file for folder in folders for file in files_in(folder, ".txt")]

    @cache
    def by_stem(images: Path) -> dict[str, Path]:
        files = files_of(images)
        return {folded_name(file.stem): file for file in files} | {
            file.stem: file for file in files
        }

    @cache
    def renamed(images: Path) -> dict[Path, Path]:
        """Label files that are named for an uploaded copy, where only one image can be meant."""
        alike = defaultdict(list)
        for path in *images_in(images), *files_of(images):
            alike[name_before_upload(path.stem)].append(path)
        pairs = (paths for paths in alike.values() if len(paths) == 2)
        return {image: file for image, file in pairs if file.suffix.lower() == ".txt"}

    def label_file(image: Path) -> Path | None:
        files = by_stem(image.parent)
        names = image.name, image.stem, folded_name(image.stem)
        found = next(filter(None, map(files.get, names)), None)
        return found or (renamed(image.parent).get(image) if files else None)

    return label_file


def orphans(images: Path, label_file: LabelFinder) -> list[Path]:
    """The label files of a folder of images that belong to none of them."""
    used = set(map(label_file, images_in(images)))
    files = files_in(label_folder(images) or images, ".txt")
    return [file for file in files if file not in used and starts_with_a_row(file)]
