"""The two usual arrangements of label files, so that a reader need only parse one file."""

import re
from abc import abstractmethod
from itertools import groupby
from pathlib import Path
from typing import ClassVar

from brfkit.datasets.collector import Collector
from brfkit.datasets.dataset import Dataset
from brfkit.datasets.documents import read_lines
from brfkit.datasets.finder import folded
from brfkit.datasets.layout import (
    child,
    existing,
    files_in,
    has_label_file,
    image_folders,
    label_files,
    nested_image_folders,
    written_path,
)
from brfkit.datasets.reader import Reader
from brfkit.datasets.splits import choose_file, usual_splits_in
from brfkit.media.images import IMAGE_SUFFIXES
from brfkit.support.files import files_below


class _FileReader(Reader):
    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def fits(self, file: Path) -> bool:
        """Whether the file starts like one in this format. It is cheap, and never raises."""

    def recognises(self, path: Path) -> bool:
        return has_label_file(path, self.suffixes, self.fits)

    def files(self, path: Path) -> list[Path]:
        return label_files(path, self.suffixes, self.fits)


class FilePerSplit(_FileReader):
    """A format in which one file labels many images."""

    @abstractmethod
    def collect(self, file: Path, collector: Collector) -> None:
        """Add the file's images and boxes to the collector."""

    def read(self, path: Path, split: str | None) -> Dataset:
        files = self.files(path)
        file = choose_file(files, split, path)
        siblings = files_in(file.parent, *self.suffixes)
        collector = Collector(
            file, *image_folders(file), siblings=list(filter(self.fits, siblings))
        )
        self.collect(file, collector)
        return collector.dataset(complete=len(files) == 1)


class FilePerImage(_FileReader):
    """A format with a file for each image, and splits as lists in ImageSets/Main."""

    @abstractmethod
    def collect(self, file: Path, collector: Collector) -> None:
        """Add the file's image and boxes to the collector."""

    def read(self, path: Path, split: str | None) -> Dataset:
        files = self.files(path)
        top = files[0].parent
        stores = image_folders(top / "_")
        collector = Collector(path, *stores)
        if path.is_dir():
            files += self._nested(top, collector)
        lists = _split_lists(top)
        collector.label_files += files + lists
        if split is not None:
            files = _listed(files, top, choose_file(lists, split, path), collector)
        for folder, group in groupby(sorted(files, key=_folder_of), _folder_of):
            own = list(group)
            if folder != top:
                collector.look_in(*nested_image_folders(folder, top, stores))
            if split is None and path.is_dir():
                for stray in sorted(set(files_in(folder, *self.suffixes)) - set(own)):
                    collector.problems.append(f"{stray} is not a {self.name} file. It is left out.")
            for file in own:
                self.collect(file, collector)
        return collector.dataset(complete=split is None and path.is_dir())

    def _nested(self, top: Path, collector: Collector) -> list[Path]:
        """The label files in sub-folders, but for those of a split, which must not be mixed in."""
        files = files_below(top, lambda file: file.suffix.lower() in self.suffixes)
        nested = []
        for folder, group in groupby(sorted(files, key=_folder_of), _folder_of):
            found = [] if folder == top else list(filter(self.fits, group))
            if found and usual_splits_in(str(folder.relative_to(top))):
                collector.problems.append(
                    f"{folder} holds labels too, but is named like a split. It is left out. Give "
                    "that folder to read it alone, or rename it to read it with the rest."
                )
            else:
                nested += found
        return nested


def _folder_of(file: Path) -> Path:
    return file.parent


def image_names(file: Path, written: str) -> list[str]:
    """What the image of a file for one image may be called, given the name `written` in it."""
    stem = written_path(written).stem
    if folded(stem) == folded(file.stem):
        return [written_path(written).name, written]
    # The name inside goes stale when files are renamed, and may then be another file's image.
    taken = not stem or existing(file.parent, written_path(stem + file.suffix))
    return [file.stem] if taken else [file.stem, written]


def _split_lists(folder: Path) -> list[Path]:
    sets = child(folder, "imagesets") or child(folder.parent, "imagesets")
    return files_in(child(sets, "main") or sets, ".txt") if sets else []


def _listed(files: list[Path], top: Path, listing: Path, collector: Collector) -> list[Path]:
    """An entry is a file's path below `top`, or else ends in its name."""
    by_stem = {folded(file.stem): file for file in files} | {file.stem: file for file in files}
    by_stem |= {file.relative_to(top).with_suffix("").as_posix(): file for file in files}
    suffixes = IMAGE_SUFFIXES | {files[0].suffix.lower()}
    chosen = []
    for place, line in read_lines(listing):
        # The lists of single classes add a flag after the name.
        entries = map(written_path, (line, re.sub(r"\s(-1|0|1)$", "", line)))
        bare = [
            each.with_suffix("") if each.suffix.lower() in suffixes else each for each in entries
        ]
        stems = [*map(str, bare), *(each.name for each in bare)]
        found = [file for stem in stems if (file := by_stem.get(stem) or by_stem.get(folded(stem)))]
        if found:
            chosen.append(found[0])
        else:
            collector.add_unlabelled(stems[-1], place)
    return list(dict.fromkeys(chosen))
