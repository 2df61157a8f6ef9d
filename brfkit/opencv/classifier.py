"""A stand-in for cv2.CascadeClassifier that gives its very boxes, on brfkit's scanner."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brfkit.opencv.lowering import lower
from brfkit.opencv.quirks import grey_from_bgr, group_rectangles, resize_exact
from brfkit.opencv.xml_reader import read_cascade
from brfkit.plugin import Array, Bytes, DataError, ModelError, SpecError
from brfkit.runtime.plane_scanner import PlaneScanner
from brfkit.support.parallel import ordered_map, thread_count

Size = Sequence[int] | None
Found = Array | tuple[()]

_STRIPE_WIDTH = 32
_MOST_SCALES = 10_000


class CascadeClassifier:
    """Unlike OpenCV's, it raises ModelError for a file that it cannot load.

    threads: None uses every core, up to 8.
    """

    def __init__(
        self, filename: str | os.PathLike[str] | None = None, threads: int | None = None
    ) -> None:
        self._threads, self._size = thread_count(threads), (0, 0)
        if filename is not None:
            self.load(filename)

    def load(self, filename: str | os.PathLike[str]) -> bool:
        file = read_cascade(Path(filename))
        self._views = {step: lower(file, step) for step in (1, 2)}
        self._scanners = {
            step: [
                PlaneScanner(cascade, plain_bytes=False)
                for cascade in (view.cascade, view.cascade.prefix(len(file.stages[0].trees)))
            ]
            for step, view in self._views.items()
        }
        self._size = file.width, file.height
        return True

    def empty(self) -> bool:
        return self._size == (0, 0)

    def getOriginalWindowSize(self) -> tuple[int, int]:
        return self._size

    def detectMultiScale(
        self,
        image: Bytes,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> Found:
        """int32 (n, 4) x, y, width, height, or () if there are none. Colour is BGR."""
        return self.detectMultiScale2(image, scaleFactor, minNeighbors, flags, minSize, maxSize)[0]

    def detectMultiScale2(
        self,
        image: Bytes,
        scaleFactor: float = 1.1,
        minNeighbors: int = 3,
        flags: int = 0,
        minSize: Size = None,
        maxSize: Size = None,
    ) -> tuple[Found, Found]:
        """The boxes, and how many windows each was made from."""
        if self.empty():
            raise ModelError("No cascade is loaded. Give the path of its XML file.")
        grey = _grey(image)
        size = np.array(grey.shape[::-1])
        scales = self._scales(size, scaleFactor, minSize, maxSize)
        if not scales:
            return (), ()
        stripes = math.ceil((_scaled(size, scales[0])[0] + 1 - self._size[0]) / _STRIPE_WIDTH)
        levels = ordered_map(lambda scale: self._scan(grey, scale, stripes), scales, self._threads)
        boxes, counts = group_rectangles(np.concatenate(list(levels)), minNeighbors)
        boxes[:, 2:] = np.minimum(boxes[:, 2:], size - boxes[:, :2])
        return (boxes.astype(np.int32), counts.astype(np.int32)) if len(boxes) else ((), ())

    def _scales(self, size: Array, factor: float, least: Size, most: Size) -> list[np.float32]:
        if not factor > 1 or math.log(size.max()) > _MOST_SCALES * math.log(factor):
            raise SpecError(f"scaleFactor: expected a number clearly above 1, got {factor!r}.")
        scale, fitting = 1.0, []
        while (np.rint(np.multiply(self._size, scale)) <= size).all():
            fitting.append(np.float32(scale))
            scale *= factor
        if not fitting:
            return []
        windows = np.rint(np.outer(fitting, np.array(self._size, np.float32)))
        smallest = np.array(least if least is not None and len(least) else (0, 0))
        largest = np.array(most if most is not None and len(most) and all(most) else size)
        wanted = np.flatnonzero(((windows >= smallest) & (windows <= largest)).all(axis=1))
        nearest = int(((windows - smallest) ** 2).sum(axis=1).argmin())
        return [fitting[index] for index in wanted.tolist() or [nearest]]

    def _scan(self, grey: Bytes, scale: np.float32, stripes: int) -> Array:
        """The raw boxes of one scale."""
        step = 1 if scale >= 2 else 2
        view = self._views[step]
        width, height = _scaled(np.array(grey.shape[::-1]), scale).tolist()
        across, down = width + 1 - self._size[0], height + 1 - self._size[1]
        if min(across, down, stripes) < 1:
            return np.empty((0, 4), np.int64)
        # OpenCV deals rows to threads in stripes, which can leave out the last row.
        down = min(down, stripes * step * max(math.ceil(down // step / stripes), 1))
        rows, columns = range(math.ceil(down / step)), range(math.ceil(across / step))
        level = resize_exact(grey, height, width, step - 1)
        window = view.frame.window
        level = level[
            None,
            : (len(rows) - 1) * step + window.height,
            : (len(columns) - 1) * step + window.width,
        ]
        level = np.ascontiguousarray(level)
        planes, gains = view.frame.planes(level), view.frame.gains(level)
        whole, first_stage = self._scanners[step]
        places = whole(planes, gains, rows, columns)[0][:, :2].astype(np.int64)
        # After a window that the first stage rejects, OpenCV skips the next. So it visits a
        # window only if an even number of such windows runs up to it.
        visited = np.ones(len(places), bool)
        for row in np.unique(places[:, 0]).tolist():
            strip = planes[:, row : row + view.frame.footprint.rows]
            own_gains = None if gains is None else gains[row : row + strip.shape[1]]
            passed = first_stage(strip, own_gains, range(1), columns)[0][:, 1]
            flat = np.flatnonzero(gains[row] == 0) if gains is not None else passed[:0]
            run_breaks = np.sort(np.concatenate([[-1], passed, flat]))
            in_row = places[:, 0] == row
            before = run_breaks[np.searchsorted(run_breaks, places[in_row, 1]) - 1]
            visited[in_row] = (places[in_row, 1] - before) % 2 == 1
        corners = places[visited, ::-1] * step
        boxes = np.hstack([corners, np.broadcast_to(self._size, corners.shape)])
        return np.asarray(np.rint(boxes.astype(np.float32) * scale), np.int64)


def _scaled(size: Array, scale: np.float32) -> Array:
    return np.asarray(np.rint(size.astype(np.float32) / scale), np.int64)


def _grey(image: Bytes) -> Bytes:
    shaped = isinstance(image, np.ndarray) and image.ndim >= 2 and image.size > 0
    if not (shaped and image.dtype == np.uint8 and image.shape[2:] in ((), (1,), (3,), (4,))):
        raise DataError("The image should be a uint8 array: H x W grey, or H x W x 3 BGR.")
    pixels = np.require(image, requirements=["C", "W"])
    return grey_from_bgr(pixels) if image.shape[2:] > (1,) else pixels.reshape(image.shape[:2])
