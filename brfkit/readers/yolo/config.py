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

_NAMES_KEY = re.compile(r"\b(names|nc)[\"']?\s*:", re.IGNORECASE)
_SPLIT_KEY = re.compile(
    r"\b(train(ing)?|val(id|idation)?|test(ing)?)[\"']?\s*:|^(?P<key>[^:\n]+): *(?P=key)\.txt\s*$",
    re.IGNORECASE | re.MULTILINE,
)
_DARKNET_SETTING = re.compile(r"^[ \t]*([^#;=\s][^=\r\n]*)=([^\r\n]*)", re.MULTILINE)
_NAME_LISTS = ("classes.txt", "_darknet.labels")
_POSSIBLE_NAME_LISTS = ("labels.txt", "predefined_classes.txt")
_MAX_CLASSES = 100_000
_MAX_TAIL = 8
_UNSET = ("~", "null", "None")


class Classes(NamedTuple):
    """The classes that the file `source` names.

    names: by class number. has_keypoints: rows go on after the box.
    """

    source: Path
    names: dict[int, str]
    has_keypoints: bool = False

    @property
    def is_yaml(self) -> bool:
        return self.source.suffix.lower() in (".yaml", ".yml")


def class_of(index: float, classes: Classes | None, place: str) -> str:
    """The name of a class number; the number itself if no file names the classes."""
    if index < 0 or index % 1 or (classes and int(index) not in classes.names):
        known = f"one of the {len(classes.names)} in {classes.source}" if classes else "a number"
        raise DataError(f"{place}: the class {index:g} is not {known}, counting from 0.")
    return classes.names[int(index)] if classes else str(int(index))


def settings_files(path: Path) -> list[Path]:
    """The files here that give classes and splits: data.yaml, other YAML, or Darknet's obj.data."""
    files = [file for file in _class_yamls(path) if _SPLIT_KEY.search(head(file))]
    files = [file for file in files if file.stem.lower() == "data"] or files
    return files or [file for file in files_in(path, ".data") if _is_darknet(file, file == path)]


def class_files(path: Path) -> list[Path]:
    """The files here, or in labels/, that name the classes."""
    files = [
        file
        for place in filter(None, (path, sub_folder(path, "labels")))
        for file in files_in(place, ".txt", ".names", ".labels")
    ]
    lists = [f for f in files if f.name.lower() in _NAME_LISTS or f.suffix.lower() == ".names"]
    # A file of such a name may also hold boxes, or a class for each image.
    possible = [
        file
        for file in files
        if file.name.lower() in _POSSIBLE_NAME_LISTS and not re.search(r"[.,]|^\s*$", head(file))
    ]
    return settings_files(path) or lists or _class_yamls(path) or possible


def classes_in(*places: Path) -> Classes | None:
    """The classes that the first of `places` to name any names."""
    files: list[Path] = next(filter(None, map(class_files, places)), [])
    # Labelling tools keep a copy of the list among the labels.
    distinct = {tuple(read_classes(file).names.items()): file for file in files}
    return read_classes(only_file(list(distinct.values()))) if files else None


def only_file(files: list[Path]) -> Path:
    if len(files) > 1:
        raise DataError(f"Both {files[0]} and {files[1]} name the classes. Give the one to read.")
    return files[0]


def read_classes(file: Path) -> Classes:
    if file.suffix.lower() == ".data":
        written = _settings(file).get("names", "")
        if not (names_file := resolve(written, None, file)) or not names_file.is_file():
            raise DataError(f"{file}: names is at {written!r}, which was not found. Correct it.")
        return Classes(names_file, _listed_names(names_file))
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
    # Line ends that were converted twice, to \r\r\n, put a blank line after every name.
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
    for split in filter(lambda key: _is_split(key, settings[key]), settings):
        entries = settings[split] if isinstance(settings[split], list) else [settings[split]]
        if not all(isinstance(entry, str) for entry in entries):
            raise DataError(f"{file}: {split} should be a path, or a list of paths.")
        root = settings.get("path")
        splits[split] = {entry: resolve(entry, root, file) for entry in dict.fromkeys(entries)}
    return splits


def _is_split(key: str, value: Any) -> bool:
    """CVAT gives a subset of any name as a key, with a list of the same name as its value."""
    is_usual = key.isalpha() and bool(usual_splits_in(key))
    is_list = isinstance(value, str) and written_path(value).name.lower() == f"{key}.txt"
    return is_usual or (is_list and key not in ("names", "labels"))


def resolve(entry: str, root: Any, file: Path) -> Path | None:
    """The file or folder that a path in `file` means. root: the `path` setting of data.yaml.

    Data sets get moved, so a path that leads nowhere is tried from the folder of `file`, without
    more and more of its leading folders.
    """
    written = written_path(entry)
    tries = [written_path(root) / written] if isinstance(root, str) else []
    tries += [written, *(PurePosixPath(*written.parts[-n:]) for n in range(_MAX_TAIL, 1, -1))]
    # Cutting a missing test/images down to images would give another split's images.
    if not usual_splits_in(written.parent.name):
        tries.append(PurePosixPath(written.name))
    if file.suffix.lower() not in (".yaml", ".yml"):
        # Darknet's paths start at its own folder, which is the one above its files'.
        tries.append(".." / written)
    found = (existing_path(file.parent, each) for each in tries)
    # Windows finds a list whatever the letter case of its name.
    lists = files_in(file.parent, ".txt") if written.suffix.lower() == ".txt" else []
    lowered = {PurePosixPath(str(each).lower()) for each in tries}
    alike = (each for each in lists if PurePosixPath(each.name.lower()) in lowered)
    return next(filter(None, found), None) or next(alike, None)


def _is_darknet(file: Path, is_named: bool) -> bool:
    """Whether this is Darknet's obj.data.

    One that the user did not name counts only if a list of images that it names exists. People
    often make those lists just before training, and the folder can be read without them.
    """
    settings = _darknet_settings(head(file))
    lists = [value for key, value in settings.items() if _is_split(key, value)]
    found = (resolve(entry, None, file) for entry in lists if entry)
    return "names" in settings and bool(lists) and (is_named or any(found))


def _darknet_settings(text: str) -> dict[str, str]:
    lines = "\n".join(split_lines(text))
    return {key.strip().lower(): value.strip() for key, value in _DARKNET_SETTING.findall(lines)}


def _class_yamls(path: Path) -> list[Path]:
    return [file for file in files_in(path, ".yaml", ".yml") if _NAMES_KEY.search(head(file))]


def _settings(file: Path) -> dict[str, Any]:
    is_darknet = file.suffix.lower() == ".data"
    content = _darknet_settings(read_text(file)) if is_darknet else read_yaml(file)
    if not isinstance(content, dict):
        raise DataError(f"{file} should hold keys such as names, train and val.")
    return {key.lower(): value for key, value in content.items() if value and value not in _UNSET}


def _is_class_number(text: Any) -> bool:
    return isinstance(text, str) and text.isdecimal() and len(text) < 10
