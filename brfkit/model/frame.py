"""A feature applied to a window: what its planes look like, checked at every call."""

from typing import NamedTuple

import attrs
import numpy as np

from brfkit.errors import PluginError
from brfkit.model.feature import Feature
from brfkit.model.window import Window
from brfkit.support.arrays import Array, Bytes


class Footprint(NamedTuple):
    """The block of planes that one window's probes may read."""

    planes: int
    rows: int
    columns: int


@attrs.frozen
class Frame:
    """How pixels become the values that a window's probes read."""

    feature: Feature
    window: Window
    margin: int = attrs.field(init=False)
    footprint: Footprint = attrs.field(init=False)
    dtype: np.dtype = attrs.field(init=False)
    has_gains: bool = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "margin", int(self.feature.margin(self.window.cell)))
        blank = np.zeros(self.patch_shape, np.uint8)
        planes = np.asarray(self.feature.planes(blank, self.window.cell))
        if planes.ndim != 3 or not planes.size or planes.dtype not in (np.uint8, np.int32):
            raise PluginError(
                f"The feature {self.feature.name!r} gave {planes.dtype} {planes.shape} for one "
                "window. Planes must be uint8 or int32 (planes, rows, columns)."
            )
        object.__setattr__(self, "footprint", Footprint(*planes.shape))
        object.__setattr__(self, "dtype", planes.dtype)
        object.__setattr__(self, "has_gains", self.feature.gains(blank, self.window) is not None)

    @property
    def patch_shape(self) -> tuple[int, int, int]:
        """(channels, height, width) of the pixels that one window's responses depend on."""
        window = self.window
        return window.channels, window.height + 2 * self.margin, window.width + 2 * self.margin

    @property
    def has_plain_bytes(self) -> bool:
        """Whether responses are sums of uint8 values with no gain, the scanner's fastest case."""
        return self.dtype == np.uint8 and not self.has_gains

    @property
    def planes_key(self) -> tuple[Feature, int, int]:
        """Frames with equal keys make the same planes of an image."""
        return self.feature, self.window.cell, self.window.channels

    def positions(self, image: Bytes) -> tuple[int, int]:
        """The rows and columns of windows that fit an image, margins included."""
        _, height, width = self.patch_shape
        cell = self.window.cell
        return (image.shape[1] - height) // cell + 1, (image.shape[2] - width) // cell + 1

    def planes(self, image: Bytes) -> Array:
        planes = self.feature.planes(image, self.window.cell)
        self._check("planes", planes, self._planes_shape(image), self.dtype)
        return planes if planes.flags.carray else planes.copy()

    def gains(self, image: Bytes) -> Array | None:
        """The feature's gains, laid out like one plane."""
        if not self.has_gains:
            return None
        gains = self.feature.gains(image, self.window)
        rows, columns = self.positions(image)
        self._check("gains", gains, (rows, columns), np.dtype(np.float32))
        padded = np.zeros(self._planes_shape(image)[1:], np.float32)
        padded[:rows, :columns] = gains
        return padded

    def _planes_shape(self, image: Bytes) -> tuple[int, int, int]:
        rows, columns = self.positions(image)
        planes, block_rows, block_columns = self.footprint
        return planes, rows + block_rows - 1, columns + block_columns - 1

    def _check(self, what: str, array: object, shape: tuple[int, ...], dtype: np.dtype) -> None:
        if not isinstance(array, np.ndarray) or array.shape != shape or array.dtype != dtype:
            got = f"{array.dtype} {array.shape}" if isinstance(array, np.ndarray) else type(array)
            raise PluginError(
                f"The feature {self.feature.name!r} gave {what} of {got} where {dtype} {shape} "
                "was expected. Each further cell of image must add one row or column."
            )
