"""The two usual arrangements of label files, so that a reader need only parse one file."""

import codecs
from abc import abstractmethod
from itertools import groupby
from pathlib import Path
from typing import ClassVar

from brfkit.datasets.collector import Collector
from brfkit.datasets.dataset import Dataset
from brfkit.datasets.layout import (
    CORRECTIONS,
    LABEL_FOLDERS,
    RECORD,
    existing_path,
    files_in,
    folders_in,
    image_folders,
    label_files,
    label_places,
    nested_image_folders,
    written_path,
)
from brfkit.datasets.reader import Reader
from brfkit.datasets.record import saved_image_folders
from brfkit.datasets.split_lists import listed_files, split_lists
from brfkit.datasets.splits import choose_file, choose_split, is_named_for, usual_splits_in
from brfkit.support.files import files_below, read_bytes


class _FileReader(Reader):
    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def fits(self, file: Path) -> bool:
        """Whether the file starts like one in this format. It is cheap, and never raises."""


class FilePerSplit(_FileReader):
    """A format in which one file labels many images.

    names_splits: one file may hold several splits, so `collect` asks `collector.choose_split`.
    """

    names_splits: ClassVar[bool] = False

    def files(self, path: Path) -> list[Path]:
        """The label files among which a split is chosen."""
        named = path.is_file()
        return label_files(
            path,
            self.suffixes,
            lambda file: self.fits(file) and (named or not self.holds_detections(file)),
        )

    def holds_detections(self, file: Path) -> bool:
        """Whether a file that fits gives scored results, which are read only if it is named."""
        return False

    def recognises(self, path: Path) -> bool:
        return bool(self.files(path))

    @abstractmethod
    def collect(self, file: Path, collector: Collector) -> None:
        """Add the file's images and boxes to the collector."""

    def read(self, path: Path, split: str | None) -> Dataset:
        files = self.files(path)
        # The split is sought within a lone file, unless the file itself is named for that split.
        inside = self.names_splits and len(files) == 1
        inside = inside and not (split and is_named_for(files[0].stem, split))
        file = files[0] if inside else choose_file(files, split, path)
        siblings = list(filter(self.fits, files_in(file.parent, *self.suffixes)))
        collector = Collector(
            file,
            *image_folders(file.parent, file.stem),
            siblings=siblings,
            split=split if inside else None,
        )
        self.collect(file, collector)
        return collector.dataset(complete=len(files) == 1)


class FilePerImage(_FileReader):
    """A format with a file for each image, and splits as lists in ImageSets/Main.

    may_be_empty: a file with nothing in it stands for an image with no objects.
    """

    may_be_empty: ClassVar[bool] = False

    @abstractmethod
    def collect(self, file: Path, collector: Collector) -> None:
        """Add the file's image and boxes to the collector."""

    def recognises(self, path: Path) -> bool:
        return self._top(path) is not None

    def read(self, path: Path, split: str | None) -> Dataset:
        place = self._top(path) or path
        top, files = (place if path.is_dir() else path.parent), self._own(place)
        lists = split_lists(top)
        if not files and not (split and lists):
            # All the labels are in sub-folders, which may be the splits.
            inner = {each.name: each for each in folders_in(top) if self.recognises(each)}
            if split or any(map(usual_splits_in, inner)):
                return self.read(inner[choose_split(inner, split, path)], None)
        stores = image_folders(top)
        collector = Collector(path, *stores)
        if path.is_dir():
            files += self._nested(top, collector, listed=not files and split is not None)
        collector.label_files += files + lists
        if split is not None:
            files = listed_files(files, top, choose_file(lists, split, path), collector)
        saved = saved_image_folders(top)
        for folder, group in groupby(sorted(files, key=_folder_of), _folder_of):
            own = list(group)
            usual = stores if folder == top else nested_image_folders(folder, top, stores)
            # A tool that saves a file again may drop the path that led to its image.
            collector.look_in(*([folder, *saved[folder], *usual] if folder in saved else usual))
            if split is None and path.is_dir():
                for stray in sorted(set(files_in(folder, *self.suffixes)) - set(own)):
                    collector.problems.append(f"{stray} is not a {self.name} file. It is left out.")
            for file in own:
                self.collect(file, collector)
        return collector.dataset(complete=split is None and path.is_dir())

    def _top(self, path: Path) -> Path | None:
        """The file, or the folder in or below which the label files are."""
        places = label_places(path)
        # Sub-folders are searched only in a folder that is named like annotations/, or that brfkit
        # saved labels in. Those of any other folder could be separate data sets.
        whole = (
            each
            for each in places
            if each.name.lower() in LABEL_FOLDERS or existing_path(each, written_path(RECORD))
        )
        deep = (each for each in whole if any(map(self.fits, self._below(each))))
        return next(filter(self._holds_labels, places), None) or next(deep, None)

    def _holds_labels(self, place: Path) -> bool:
        return any(map(self.fits, files_in(place, *self.suffixes)))

    def _own(self, place: Path) -> list[Path]:
        """The files in this format that are directly in a folder."""
        return [
            file
            for file in files_in(place, *self.suffixes)
            if self.fits(file) or (self.may_be_empty and _is_blank(file))
        ]

    def _below(self, top: Path) -> list[Path]:
        files = files_below(top, lambda file: file.suffix.lower() in self.suffixes)
        return [file for file in files if CORRECTIONS not in file.parts[len(top.parts) :]]

    def _nested(self, top: Path, collector: Collector, listed: bool) -> list[Path]:
        """The label files in sub-folders, less those in a folder that is named like a split.

        listed: a split's list will choose among the files, so none is left out.
        """
        nested = []
        for folder in sorted(set(map(_folder_of, self._below(top))) - {top}):
            found = self._own(folder)
            if found and not listed and usual_splits_in(str(folder.relative_to(top))):
                collector.problems.append(
                    f"{folder} holds labels too, but is named like a split. It is left out. Give "
                    "that folder to read it alone, or rename it to read it with the rest."
                )
            else:
                nested += found
        return nested


def _is_blank(file: Path) -> bool:
    return not read_bytes(file).removeprefix(codecs.BOM_UTF8).strip()


def _folder_of(file: Path) -> Path:
    return file.parent
