"""Choosing among label files that are the splits of one data set."""

import re
from pathlib import Path

from brfkit.plugin import DataError, suggest


def choose_file(files: list[Path], path: Path, split: str | None) -> Path:
    """The only file, or the one named for `split`: train.json or instances_train2017.json."""
    stems = [file.stem for file in files]
    if split is not None:
        word = re.compile(rf"(?<![a-z]){re.escape(split)}(?![a-z])", re.IGNORECASE)
        exact = [file for file in files if file.stem.casefold() == split.casefold()]
        files = exact or [file for file in files if word.search(file.stem)]
        if not files:
            raise DataError(f"{path} has no split {split!r}. {suggest(split, stems)}")
    if len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise DataError(f"{path} holds several label files: {names}. Name one, or give a --split.")
    return files[0]
