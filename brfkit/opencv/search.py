"""OpenCV's search of an image, with its scales and its windows, on brfkit's scanner."""

import math

import numpy as np

from brfkit.opencv.cascade_file import CascadeFile
from brfkit.opencv.lowering import frame_of, lower, obstacle
from brfkit.opencv.pixels import resize_exact
from brfkit.opencv.stages import last_stage_sums, pack_stages
from brfkit.plugin import BYTE_LANES, Array, Bytes, Floats, SpecError
from brfkit.runtime.plane_scanner import PlaneScanner
from brfkit.support.parallel import ordered_map

_STRIPE_WIDTH = 32
_MOST_SCALES = 10_000
_NO_GAINS = np.empty((0, 0), np.float32)
_NOTHING = np.empty((0, 4), np.int64), np.empty(0)


class Search:
    """Sizes here are a width and a height, as in OpenCV."""

    def __init__(self, file: CascadeFile) -> None:
        self.file, self.window = file, (file.width, file.height)
        self._scans = {step: _Scan(file, step) for step in (1, 2)}

    def __call__(
        self, grey: Bytes, factor: float, least: Array, most: Array, threads: int
    ) -> tuple[Array, Floats]:
        """Each passing window's x, y, width and height, and the sum of its last stage."""
        size = np.array(grey.shape[::-1])
        if not (scales := self._scales(size, factor, least, most if most.all() else size)):
            return _NOTHING
        stripes = math.ceil((_scaled(size, scales[0])[0] + 1 - self.window[0]) / _STRIPE_WIDTH)
        levels = ordered_map(lambda scale: self._scan(grey, scale, stripes), scales, threads)
        boxes, sums = zip(*levels, strict=True)
        return np.concatenate(boxes), np.concatenate(sums)

    def _scales(self, size: Array, factor: float, least: Array, most: Array) -> list[np.float32]:
        """Those whose window is in the range or, if there are none, the one nearest to `least`."""
        if not factor > 1 or math.log(max(*size, 1)) > _MOST_SCALES * math.log(factor):
            raise SpecError(f"scaleFactor: expected a number clearly above 1, got {factor!r}.")
        scale, fitting = 1.0, []
        while (np.rint(np.multiply(self.window, scale)) <= size).all():
            fitting.append(np.float32(scale))
            scale *= factor
        if not fitting:
            return []
        windows = np.rint(np.outer(fitting, np.array(self.window, np.float32)))
        wanted = np.flatnonzero(((windows >= least) & (windows <= most)).all(axis=1))
        nearest = int(((windows - least) ** 2).sum(axis=1).argmin())
        return [fitting[index] for index in wanted.tolist() or [nearest]]

    def _scan(self, grey: Bytes, scale: np.float32, stripes: int) -> tuple[Array, Floats]:
        step = 1 if scale >= 2 else 2
        width, height = _scaled(np.array(grey.shape[::-1]), scale).tolist()
        across, down = width + 1 - self.window[0], height + 1 - self.window[1]
        if min(across, down, stripes) < 1:
            return _NOTHING
        # OpenCV deals rows to threads in stripes, which can leave out the last row.
        down = min(down, stripes * step * max(math.ceil(down // step / stripes), 1))
        # Spare rows give the scanner room to read past the last window, so it copies nothing.
        rows, columns = (
            math.ceil(height / step) + 2 + BYTE_LANES * step // width,
            -(-width // step) + 1,
        )
        level = resize_exact(grey, height, width, (rows * step, columns * step))
        places, sums = self._scans[step](level, math.ceil(down / step), math.ceil(across / step))
        boxes = np.empty((len(places), 4), np.float32)
        boxes[:, :2], boxes[:, 2:] = places[:, ::-1] * step, self.window
        return np.rint(boxes * scale).astype(np.int64), sums


class _Scan:
    """The cascade, for a window that moves `step` pixels at a time."""

    def __init__(self, file: CascadeFile, step: int) -> None:
        self._frame, self._scanner, stages = frame_of(file, step), None, file.stages
        if not obstacle(file):
            # Only two stages are run again on the scanner's survivors: the first, which decides the
            # windows that OpenCV skips, and the last, whose sum it reports.
            self._scanner = PlaneScanner(lower(file, step).cascade, plain_bytes=False)
            stages = [stages[0], stages[-1]]
        self._stages = pack_stages(stages, file.is_lbp, step)

    def __call__(self, level: Bytes, rows: int, columns: int) -> tuple[Array, Floats]:
        """The (n, 2) rows and columns of the windows that pass, and their last stage's sums."""
        planes, gains = self._frame.planes(level[None]), self._frame.gains(level[None])
        if self._scanner:
            places = self._scanner(planes, gains, range(rows), range(columns))[0][:, :2]
        else:
            places = np.indices((rows, columns)).reshape(2, -1).T
        places = np.ascontiguousarray(places, np.int64)
        if not len(places):
            return places, np.empty(0)
        sums = last_stage_sums(self._stages, planes, _NO_GAINS if gains is None else gains, places)
        return places[~np.isnan(sums)], sums[~np.isnan(sums)]


def _scaled(size: Array, scale: np.float32) -> Array:
    return np.asarray(np.rint(size.astype(np.float32) / scale), np.int64)
