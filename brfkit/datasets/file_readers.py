"""The two usual arrangements of label files, so that a reader need only parse one file."""

import re
from abc import abstractmethod
from pathlib import Path
from typing import ClassVar

from brfkit.contracts import Reader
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
    written_path,
)
from brfkit.datasets.splits import choose_file
from brfkit.images import IMAGE_SUFFIXES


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
        collector = Collector(file, *image_folders(file), siblings=self.files(file.parent))
        self.collect(file, collector)
        return collector.dataset(complete=len(files) == 1)


class FilePerImage(_FileReader):
    """A format with a file for each image, and splits as lists in ImageSets/Main."""

    @abstractmethod
    def collect(self, file: Path, collector: Collector) -> None:
        """Add the file's image and boxes to the collector."""

    def read(self, path: Path, split: str | None) -> Dataset:
        files = self.files(path)
        folder = files[0].parent
        collector = Collector(path, *image_folders(folder / "_"))
        if split is not None:
            files = _listed(files, choose_file(_split_lists(folder), split, path), collector)
        elif path.is_dir():
            for stray in sorted(set(files_in(folder, *self.suffixes)) - set(files)):
                collector.problems.append(f"{stray} is not a {self.name} file. It is left out.")
        for file in files:
            self.collect(file, collector)
        return collector.dataset(complete=split is None and path.is_dir())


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


def _listed(files: list[Path], listing: Path, collector: Collector) -> list[Path]:
    by_stem = {folded(file.stem): file for file in files} | {file.stem: file for file in files}
    suffixes = IMAGE_SUFFIXES | {files[0].suffix.lower()}
    chosen = []
    for place, line in read_lines(listing):
        # The lists of single classes add a flag after the name.
        entries = map(written_path, (line, re.sub(r"\s(-1|0|1)$", "", line)))
        stems = [each.stem if each.suffix.lower() in suffixes else each.name for each in entries]
        found = [file for stem in stems if (file := by_stem.get(stem) or by_stem.get(folded(stem)))]
        if found:
            chosen.append(found[0])
        else:
            collector.add_unlabelled(stems[-1], place)
    return list(dict.fromkeys(chosen))
