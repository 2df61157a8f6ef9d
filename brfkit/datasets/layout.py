"""Where data sets keep their label files and their images."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from brfkit.datasets.splits import is_named_for

_LABEL_FOLDERS = ("annotations", "annotation", "annots", "labels", "xmls")
_IMAGE_FOLDERS = ("jpegimages", "images")


def written_path(text: str) -> PurePosixPath:
    """A path from a label file, which may be quoted or come from Windows."""
    return PurePosixPath(text.strip().strip('"').replace("\\", "/"))


def existing(folder: Path, written: PurePosixPath) -> Path | None:
    """folder/written, if there is such a thing. No name is too long or too odd to ask about."""
    path = os.path.normpath(folder / written)
    return Path(path) if os.path.exists(path) else None  # noqa: PTH110


def files_in(path: Path, *suffixes: str) -> list[Path]:
    """The visible files with these suffixes directly in a folder; or the file itself."""
    if path.is_file():
        return [path] if path.suffix.lower() in suffixes else []
    names = _visible(path, os.DirEntry.is_file)
    return [path / name for name in names if name.lower().endswith(suffixes)]


def folders_in(folder: Path) -> list[Path]:
    return [folder / name for name in _visible(folder, os.DirEntry.is_dir)]


def child(folder: Path, *names: str) -> Path | None:
    """The first sub-folder with one of these lower-case names, whatever its own letter case."""
    return next(iter(_children(folder, names)), None)


def label_files(path: Path, suffixes: tuple[str, ...], fits: Callable[[Path], bool]) -> list[Path]:
    """The files that fit in the folder, or else in a sub-folder such as annotations/."""
    for place in _label_places(path):
        if files := list(filter(fits, files_in(place, *suffixes))):
            return files
    return []


def has_label_file(path: Path, suffixes: tuple[str, ...], fits: Callable[[Path], bool]) -> bool:
    return any(fits(file) for place in _label_places(path) for file in files_in(place, *suffixes))


def image_folders(label_file: Path) -> list[Path]:
    """Where the images of a label file may be, likeliest first."""
    folder = label_file.parent
    if folder.parent.name.lower() in _LABEL_FOLDERS:
        stores = _children(folder.parent.parent, _IMAGE_FOLDERS)
        return [folder, *(store / folder.name for store in stores)]
    roots = [folder, folder.parent] if folder.name.lower() in _LABEL_FOLDERS else [folder]
    stores = _children(folder, _IMAGE_FOLDERS) + _children(folder.parent, _IMAGE_FOLDERS)
    # Splits may reuse file names, so instances_val.json looks in val/ before the rest.
    own = [
        inner
        for outer in roots + stores
        for inner in folders_in(outer)
        if is_named_for(label_file.stem, inner.name)
    ]
    return list(dict.fromkeys([*own, folder, *stores, *roots]))


def nested_image_folders(folder: Path, top: Path, stores: list[Path]) -> list[Path]:
    """As `image_folders`, for labels in a folder below `top`, whose own images are in `stores`."""
    mirrors = [store / folder.relative_to(top) for store in stores]
    return mirrors + (image_folders(folder / "_") if folder.name.lower() in _LABEL_FOLDERS else [])


def _label_places(path: Path) -> Iterator[Path]:
    yield path
    yield from _children(path, _LABEL_FOLDERS)


def _children(folder: Path, names: tuple[str, ...]) -> list[Path]:
    inner = folders_in(folder)
    return [found for name in names for found in inner if found.name.lower() == name]


def _visible(folder: Path, wanted: Callable[[os.DirEntry[str]], bool]) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entry.name for entry in entries if entry.name[0] != "." and wanted(entry))
    except OSError:
        return []
