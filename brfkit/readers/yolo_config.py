"""What a YOLO data set says about itself: its class names, and where each split's images are."""

import re
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from brfkit.plugin import (
    DataError,
    class_name,
    existing_path,
    files_in,
    read_text,
    read_yaml,
    split_lines,
    sub_folder,
    usual_splits_in,
    written_path,
)
from brfkit.readers.signatures import head

_SPLITS = ("train", "val", "valid", "test")
_NAMES_KEY = re.compile(r"\b(names|nc)[\"']?\s*:", re.IGNORECASE)
_SPLIT_KEY = re.compile(rf"\b({'|'.join(_SPLITS)})[\"']?\s*:", re.IGNORECASE)
_NAME_LISTS = ("classes.txt", "_darknet.labels")
_MAX_CLASSES = 100_000
_MAX_TAIL = 8
_UNSET = ("~", "null", "None")


class Classes(NamedTuple):
    """names: by class number. has_keypoints: rows go on after the box."""

    source: Path
    names: dict[int, str]
    has_keypoints: bool = False


def data_yamls(path: Path) -> list[Path]:
    """The YAML files here that give classes and splits; data.yaml alone if it is one of them."""
    files = [file for file in _class_yamls(path) if _SPLIT_KEY.search(head(file))]
    return [file for file in files if file.stem.lower() == "data"] or files


def class_files(path: Path) -> list[Path]:
    """The files here, or in labels/, that name the classes."""
    lists = [
        file
        for place in filter(None, (path, sub_folder(path, "labels")))
        for file in files_in(place, ".txt", ".names", ".labels")
        if file.name.lower() in _NAME_LISTS or file.suffix.lower() == ".names"
    ]
    return data_yamls(path) or lists or _class_yamls(path)


def read_classes(file: Path) -> Classes:
    if not _class_yamls(file):
        return Classes(file, _listed_names(file))
    settings = _settings(file)
    names, count = settings.get("names"), settings.get("nc")
    if count is not None and not (_is_class_number(count) and int(count) <= _MAX_CLASSES):
        raise DataError(f"{file}: nc should be the number of classes, at most {_MAX_CLASSES:,}.")
    if names is None and count is not None:
        names = list(map(str, range(int(count))))
    if isinstance(names, list):
        names = {str(index): name for index, name in enumerate(names)}
    if not isinstance(names, dict) or not all(
        _is_class_number(key) and isinstance(name, str) for key, name in names.items()
    ):
        raise DataError(f"{file}: names should be a list of names, or map class numbers to names.")
    if count is not None and int(count) != len(names):
        raise DataError(f"{file}: nc is {count}, but there are {len(names)} names.")
    by_number = {int(key): class_name(name, f"{file}: class {key}") for key, name in names.items()}
    return Classes(file, by_number, "kpt_shape" in settings)


def _listed_names(file: Path) -> dict[int, str]:
    """A class's number is that of its line, so a blank line is a class without a name."""
    lines = [line.strip() for line in split_lines(read_text(file))]
    # Converting line ends twice doubles every one, the last too.
    if not any(lines[1::2]) and not any(lines[-2:]):
        lines = lines[::2]
    for number, line in enumerate(lines, 1):
        if line.startswith("# "):
            raise DataError(
                f"{file}:{number}: this could be a comment or a class. Remove or rename it."
            )
    return {index: line for index, line in enumerate(lines) if line}


def read_splits(file: Path) -> dict[str, dict[str, Path | None]]:
    """For each split, its folders and lists of images as written, and where they are now."""
    settings = _settings(file)
    splits = {}
    for split in filter(settings.__contains__, _SPLITS):
        entries = settings[split] if isinstance(settings[split], list) else [settings[split]]
        if not all(isinstance(entry, str) for entry in entries):
            raise DataError(f"{file}: {split} should be a path, or a list of paths.")
        root = settings.get("path")
        splits[split] = {entry: _resolve(entry, root, file) for entry in dict.fromkeys(entries)}
    return splits


def _resolve(entry: str, root: Any, file: Path) -> Path | None:
    """Where an entry is now. A dead path is tried beside the file, less its leading folders."""
    written = written_path(entry)
    tries = [written_path(root) / written] if isinstance(root, str) else []
    tries += [written, *(PurePosixPath(*written.parts[-n:]) for n in range(_MAX_TAIL, 1, -1))]
    # Cutting a missing test/images down to images would give another split's images.
    if not usual_splits_in(written.parent.name):
        tries.append(PurePosixPath(written.name))
    return next(filter(None, (existing_path(file.parent, each) for each in tries)), None)


def _class_yamls(path: Path) -> list[Path]:
    return [file for file in files_in(path, ".yaml", ".yml") if _NAMES_KEY.search(head(file))]


def _settings(file: Path) -> dict[str, Any]:
    content = read_yaml(file)
    if not isinstance(content, dict):
        raise DataError(f"{file} should hold keys such as names, train and val.")
    return {key.lower(): value for key, value in content.items() if value and value not in _UNSET}


def _is_class_number(text: Any) -> bool:
    return isinstance(text, str) and text.isdecimal() and len(text) < 10
