"""Where data sets keep their label files and their images."""

import os
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from brfkit.datasets.splits import is_named_for
from brfkit.media.images import IMAGE_SUFFIXES, is_image_file

CORRECTIONS = "brfkit-labels"
"""The sub-folder in which the labelling page saves its work. It is no data set or split itself."""
RECORD = ".brfkit-saved"
"""The file in which `save_labels` notes what it wrote in a folder."""
LABEL_FOLDERS = ("annotations", "annotation", "annots", "labels", "xmls", "labeltxt", "annfiles")
_IMAGE_FOLDERS = ("jpegimages", "images")


def written_path(text: str) -> PurePosixPath:
    """A path from a label file, which may be quoted or come from Windows."""
    return PurePosixPath(text.strip().strip('"').replace("\\", "/"))


def existing_path(folder: Path, written: PurePosixPath) -> Path | None:
    """folder/written, if there is such a thing. No name is too long or too odd to ask about."""
    path = os.path.normpath(folder / written)
    return Path(path) if os.path.exists(path) else None  # noqa: PTH110


def relative_path(path: Path, folder: Path) -> str:
    """The way from a folder to a path, as a label file would write it."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # They are on different drives.
        return path.as_posix()


def files_in(path: Path, *suffixes: str) -> list[Path]:
    """The visible files with these suffixes directly in a folder; or the file itself."""
    if path.is_file():
        return [path] if path.suffix.lower() in suffixes else []
    names = _visible(path, os.DirEntry.is_file)
    return [path / name for name in names if name.lower().endswith(suffixes)]


def images_in(folder: Path) -> list[Path]:
    """The images directly in a folder."""
    return [
        path
        for name in _visible(folder, os.DirEntry.is_file)
        if is_image_file(path := folder / name)
    ]


def is_image_name(name: str) -> bool:
    """Whether text from a label file ends like the name of an image."""
    return written_path(name).suffix.lower() in IMAGE_SUFFIXES


def folders_in(folder: Path) -> list[Path]:
    """The visible folders directly in a folder."""
    return [folder / name for name in _visible(folder, os.DirEntry.is_dir) if name != CORRECTIONS]


def sub_folder(folder: Path, *names: str) -> Path | None:
    """The first sub-folder with one of these lower-case names, whatever its own letter case."""
    return next(iter(_children(folder, names)), None)


def label_places(path: Path) -> list[Path]:
    """The file or folder itself, and its sub-folders that are named like annotations/."""
    return [path, *_children(path, LABEL_FOLDERS)]


def label_files(path: Path, suffixes: tuple[str, ...], fits: Callable[[Path], bool]) -> list[Path]:
    """The files that fit, in the first of the `label_places` that has any."""
    for place in label_places(path):
        if files := list(filter(fits, files_in(place, *suffixes))):
            return files
    return []


def image_folders(folder: Path, file_stem: str = "") -> list[Path]:
    """Where the images may be whose labels are in `folder`, likeliest first.

    file_stem: of the label file, if one file labels them all.
    """
    if folder.parent.name.lower() in LABEL_FOLDERS:
        stores = _children(folder.parent.parent, _IMAGE_FOLDERS)
        return [folder, *(store / folder.name for store in stores)]
    roots = [folder, folder.parent] if folder.name.lower() in LABEL_FOLDERS else [folder]
    stores = _children(folder, _IMAGE_FOLDERS) + _children(folder.parent, _IMAGE_FOLDERS)
    # Splits may reuse file names, so instances_val.json looks in val/ before the rest.
    own = [
        inner
        for outer in roots + stores
        for inner in folders_in(outer)
        if is_named_for(file_stem, inner.name)
    ]
    return list(dict.fromkeys([*own, folder, *stores, *roots]))


def nested_image_folders(folder: Path, top: Path, stores: list[Path]) -> list[Path]:
    """As `image_folders`, for labels in a folder below `top`, whose own images are in `stores`."""
    mirrors = [store / folder.relative_to(top) for store in stores]
    return mirrors + (image_folders(folder) if folder.name.lower() in LABEL_FOLDERS else [])


def _children(folder: Path, names: tuple[str, ...]) -> list[Path]:
    inner = folders_in(folder)
    return [found for name in names for found in inner if found.name.lower() == name]


def _visible(folder: Path, wanted: Callable[[os.DirEntry[str]], bool]) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entry.name for entry in entries if entry.name[0] != "." and wanted(entry))
    except OSError:
        return []
