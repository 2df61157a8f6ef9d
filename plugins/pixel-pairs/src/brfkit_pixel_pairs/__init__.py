"""A pixel-comparison feature for brfkit."""

from brfkit.plugin import Part, hookimpl
from brfkit_pixel_pairs.feature import PixelPairs

__all__ = ["PixelPairs"]


@hookimpl
def register_parts() -> list[type[Part]]:
    return [PixelPairs]
