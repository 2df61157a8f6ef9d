"""Choosing one split of a data set, whether its splits are files, folders or lists."""

import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from brfkit.errors import NoSuchSplitError, SeveralSplitsError, suggest

_SHORT_NAMES = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_USUAL_SPLITS = ("train", "val", "test")


def is_named_for(name: str, split: str) -> bool:
    """Whether the words of `split` are in `name`, as "valid" is in "instances_val2017"."""
    return f" {_words(split)} " in f" {_words(name)} "


def usual_splits_in(name: str) -> set[str]:
    """Which of train, val and test a file or folder is named for."""
    return set(_words(name).split()).intersection(_USUAL_SPLITS)


def choose_split(names: Collection[str], split: str | None, source: Path) -> str:
    """The only name, or the one that `split` stands for."""
    fitting = list(names)
    if split is not None:
        fitting = (
            [name for name in names if name == split]
            or [name for name in names if _words(name) == _words(split)]
            or [name for name in names if is_named_for(name, split)]
        )
    if not fitting:
        hint = suggest(split, names) if names else "It has no splits, so give none."
        raise NoSuchSplitError(f"{source} has no split {split!r}. {hint}")
    if len(fitting) > 1:
        raise SeveralSplitsError(
            f"{source} holds several data sets: {', '.join(fitting)}. Choose one with --split."
        )
    return fitting[0]


def choose_file(files: list[Path], split: str | None, source: Path) -> Path:
    """The only file, or the one named for `split`: train.json or instances_train2017.json."""
    by_name = {file.stem: file for file in files}
    if len(by_name) < len(files):
        by_name = {file.name: file for file in files}
    return by_name[choose_split(by_name, split, source)]


@lru_cache
def _words(name: str) -> str:
    words = re.findall(r"[^\W\d_]+|\d+", name.casefold())
    return " ".join(_SHORT_NAMES.get(word, word) for word in words)
