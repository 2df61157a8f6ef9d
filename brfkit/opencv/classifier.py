"""A stand-in for cv2.CascadeClassifier that gives exactly its boxes."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from brfkit.errors import ModelError
from brfkit.opencv.arguments import as_grey, as_number, as_size, failing_as_opencv
from brfkit.opencv.cascade_file import CascadeFile
from brfkit.opencv.grouping import group_rectangles
from brfkit.opencv.reading import NoCascadeError, cascade_of, is_old_layout, read_cascade, read_node
from brfkit.opencv.search import Search
from brfkit.opencv.storage import from_file_node
from brfkit.opencv.writing import cascade_xml
from brfkit.support.arrays import Array
from brfkit.support.files import write_atomically
from brfkit.support.parallel import thread_count

type FileName = str | os.PathLike[str]
Size = Sequence[int] | None
type Found = Array | tuple[()]
"""cv2 gives an empty tuple in place of an empty array."""


class _Groups(NamedTuple):
    boxes: Found
    counts: Found
    levels: Found
    weights: Found


class CascadeClassifier:
    """It has OpenCV's methods and keywords. As there, `flags` has no effect.

    threads: None uses every core, up to 8.
    """

    def __init__(self, filename: FileName | None = None, threads: int | None = None) -> None:
        self._threads = thread_count(threads)
        self._search: Search | None = None
        self._why_empty = "Give the path of its file."
        if filename is not None:
            self.load(filename)

    def load(self, filename: FileName) -> bool:
        """False if the file is missing or holds no cascade. A damaged one raises ModelError."""
        return self._take(lambda: read_cascade(Path(os.fsdecode(filename))))

    def read(self, node: Any) -> bool:
        """As `load`, from a cv2.FileNode."""
        return self._take(lambda: cascade_of(from_file_node(node), "The node"))

    @staticmethod
    @failing_as_opencv()
    def convert(oldcascade: FileName, newcascade: FileName) -> bool:
        """Write a cascade of the old layout as XML in the present one. False for any other file."""
        try:
            node = read_node(Path(oldcascade))
            file = cascade_of(node, os.fspath(oldcascade))
        except NoCascadeError:
            return False
        if is_old_layout(node):
            write_atomically(Path(newcascade), cascade_xml(file))
        return is_old_layout(node)

    def empty(self) -> bool:
        return self._search is None

    def getOriginalWindowSize(self) -> tuple[int, int]:
        return self._loaded().window

    def getFeatureType(self) -> int:
        """0 for Haar, and 1 for LBP."""
        return int(self._loaded().file.is_lbp)

    def isOldFormatCascade(self) -> bool:
        """Never, since OpenCV converts the old layout as it loads it."""
        self._loaded()
        return False

    def detectMultiScale(
        self,
        image: Any,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> Found:
        """int32 (n, 4) x, y, width, height, in a uint8 array or a cv2.UMat. Colour is BGR."""
        return self._detect(image, scaleFactor, minNeighbors, minSize, maxSize).boxes

    def detectMultiScale2(
        self,
        image: Any,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> tuple[Found, Found]:
        """The boxes, and how many windows each was made from."""
        return self._detect(image, scaleFactor, minNeighbors, minSize, maxSize)[:2]

    def detectMultiScale3(
        self,
        image: Any,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
        outputRejectLevels: bool = False,
    ) -> tuple[Found, Found, Found]:
        """The boxes and, if asked for, the stages passed and the last stage's best sum."""
        boxes, _, levels, weights = self._detect(image, scaleFactor, minNeighbors, minSize, maxSize)
        return (boxes, levels, weights) if outputRejectLevels else (boxes, (), ())

    @failing_as_opencv()
    def _take(self, read: Callable[[], CascadeFile]) -> bool:
        self._search = None
        try:
            self._search = Search(read())
        except NoCascadeError as error:
            self._why_empty = str(error)
        return not self.empty()

    @failing_as_opencv()
    def _loaded(self) -> Search:
        if self._search is None:
            raise ModelError(f"No cascade is loaded. {self._why_empty}")
        return self._search

    @failing_as_opencv()
    def _detect(self, image: Any, factor: Any, neighbours: Any, least: Size, most: Size) -> _Groups:
        search, grey = self._loaded(), as_grey(image)
        sizes = as_size("minSize", least), as_size("maxSize", most)
        windows, sums = search(grey, as_number("scaleFactor", factor, 1.1), *sizes, self._threads)
        boxes, counts, weights = group_rectangles(
            windows, sums, as_number("minNeighbors", neighbours, 3)
        )
        if not len(boxes):
            return _Groups((), (), (), ())
        boxes[:, 2:] = np.minimum(boxes[:, 2:], grey.shape[::-1] - boxes[:, :2])
        levels = np.full(len(boxes), len(search.file.stages), np.int32)
        return _Groups(boxes.astype(np.int32), counts.astype(np.int32), levels, weights)
