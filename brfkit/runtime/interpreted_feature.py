"""A feature that has no kernel, behind the kernel's methods. The pipeline then runs as Python."""

from collections.abc import Iterable
from typing import Any

from brfkit.model.frame import Frame
from brfkit.support.arrays import Array, Bytes


class InterpretedFeature:
    """`frames`: all that will be asked for. They check what the feature gives."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._by_planes: dict[tuple[int, int], Frame] = {}
        self._by_window: dict[tuple[int, ...], Frame] = {}
        for frame in frames:
            window = frame.window
            self._by_planes[window.channels, window.cell] = frame
            self._by_window[window.channels, window.cell, window.height, window.width] = frame

    def scratch_bytes(self, channels: int, height: int, width: int, cell: int) -> int:
        return 0

    def planes(self, image: Bytes, cell: int, planes: Array, scratch: Bytes) -> None:
        planes[...] = self._by_planes[len(image), cell].planes(image)

    def gains(
        self, image: Bytes, cell: int, height: int, width: int, gains: Array, scratch: Bytes
    ) -> None:
        gains[...] = self._by_window[len(image), cell, height, width].gains(image)


def kernel_of(frames: list[Frame]) -> Any:
    """The kernel of these frames' one feature, or else its stand-in."""
    kernel = frames[0].feature.kernel()
    return InterpretedFeature(frames) if kernel is None else kernel
