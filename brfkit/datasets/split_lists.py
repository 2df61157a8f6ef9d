"""Splits as lists of names in ImageSets/Main, as Pascal VOC has them."""

import re
from pathlib import Path

from brfkit.datasets.collector import Collector
from brfkit.datasets.documents import read_lines
from brfkit.datasets.layout import (
    files_in,
    is_image_name,
    sub_folder,
    written_path,
)
from brfkit.datasets.names import folded_name


def split_lists(folder: Path) -> list[Path]:
    sets = sub_folder(folder, "imagesets") or sub_folder(folder.parent, "imagesets")
    return files_in(sub_folder(sets, "main") or sets, ".txt") if sets else []


def listed_files(files: list[Path], top: Path, listing: Path, collector: Collector) -> list[Path]:
    """An entry is a file's path below `top`, or else ends in its name."""
    by_stem = {folded_name(file.stem): file for file in files} | {file.stem: file for file in files}
    by_stem |= {file.relative_to(top).with_suffix("").as_posix(): file for file in files}
    suffix = files[0].suffix.lower()
    chosen = []
    for place, line in read_lines(listing):
        # The lists of single classes add a flag after the name.
        entries = map(written_path, (line, re.sub(r"\s(-1|0|1)$", "", line)))
        bare = [
            each.with_suffix("")
            if each.suffix.lower() == suffix or is_image_name(each.name)
            else each
            for each in entries
        ]
        stems = [*map(str, bare), *(each.name for each in bare)]
        found = [
            file for stem in stems if (file := by_stem.get(stem) or by_stem.get(folded_name(stem)))
        ]
        if found:
            chosen.append(found[0])
        else:
            collector.add_unlabelled(stems[-1], place)
    return list(dict.fromkeys(chosen))
