"""Colour of more than 8 bits, for which Pillow has no mode: it keeps each value's high byte."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from brfkit.support.arrays import Array

type Decoder = Callable[[], Array]

_TIFF_SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_SEPARATE_PLANES = 2
_OTHER_BYTE_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}


def decoder(image: Image.Image, orientation: int) -> Decoder | None:
    """What gives the whole, upright values, if the image is a file of wide colour."""
    if not (isinstance(image, ImageFile.ImageFile) and image.tile and image.filename):
        return None
    if image.mode not in ("RGB", "RGBA"):
        return None
    path, page, (codec, _, offset, arguments) = str(image.filename), image.tell(), image.tile[0]
    if codec == "ppm" and isinstance(arguments, tuple) and arguments[-1] > 255:
        shape = image.height, image.width, 3
        return lambda: np.fromfile(path, ">u2", np.prod(shape), offset=offset).reshape(shape)
    if image.format == "TIFF":
        tags = image.getexif()
        is_planar = tags.get(ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES
        if is_planar and np.max(tags.get(ExifTags.Base.BitsPerSample, 1)) > 8:
            return partial(_tiff_page, path, page)
    if match := re.fullmatch(r"(RGB[AX]?|LA);16([BLN])", _layout(arguments)):
        return partial(_both_bytes, path, page, match[1], match[2], orientation)
    return None


def _layout(arguments: Any) -> str:
    """Pillow's "raw mode": how a tile's bytes lie in the file."""
    return str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)


def _both_bytes(path: str, page: int, channels: str, order: str, orientation: int) -> Array:
    def unpacked(layout: str) -> Array:
        with Image.open(path) as image:
            image.seek(page)
            tiles: list[Any] = image.tile
            for index, (*place, arguments) in enumerate(tiles):
                changed = (layout, *arguments[1:]) if isinstance(arguments, tuple) else layout
                tiles[index] = ImageFile._Tile(*place, changed)  # type: ignore[call-arg]
            image.load()
            return np.asarray(image if orientation == 1 else ImageOps.exif_transpose(image))

    if channels == "LA":
        # Grey and alpha take four bytes a pixel, as 8-bit RGBA does.
        return unpacked("RGBA").view(">u2")[:, :, [0, 0, 0, 1]]
    # Told the wrong byte order, Pillow keeps the low byte instead.
    high, low = (unpacked(f"{channels};16{each}") for each in (order, _OTHER_BYTE_ORDER[order]))
    return np.asarray(high.astype(np.uint16) << 8 | low)


@contextmanager
def tiff_pages(path: str | os.PathLike[str]) -> Iterator[Iterator[tuple[tuple[int, int], Decoder]]]:
    """The upright size and decoder of each page of a TIFF that Pillow does not open at all.

    Those hold floats in colour, or doubles. For other files this raises Pillow's own error.
    """
    if not Path(path).is_file():
        raise UnidentifiedImageError
    with Path(path).open("rb") as file:
        if file.read(4) not in _TIFF_SIGNATURES:
            raise UnidentifiedImageError
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        if not tiff.pages:
            raise UnidentifiedImageError
        pages = (page.aspage() for page in tiff.pages)
        yield ((_upright_size(page), partial(_tiff_values, page)) for page in pages)


def _tiff_page(path: str, index: int) -> Array:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        return _tiff_values(tiff.pages[index])


def _tiff_orientation(page: Any) -> int:
    orientation = int(page.tags.valueof(ExifTags.Base.Orientation, 1))
    # Some cameras write 0 for an orientation that they do not know.
    return orientation if 1 <= orientation <= 8 else 1


def _upright_size(page: Any) -> tuple[int, int]:
    size = page.imagelength, page.imagewidth
    return size[::-1] if _tiff_orientation(page) > 4 else size


def _tiff_values(page: Any) -> Array:
    if page.axes not in ("YX", "YXS", "SYX") or page.samplesperpixel > 4:
        raise ValueError(f"its pages are {page.shape}. Save one band, or three as RGB")
    values: Array = np.moveaxis(page.asarray(), 0, 2) if page.axes == "SYX" else page.asarray()
    if values.shape[2:] == (2,):
        values = values[:, :, 0]
    # Orientations 5 to 8 are 1 to 4 with rows and columns exchanged.
    is_transposed, flips = divmod(_tiff_orientation(page) - 1, 4)
    axes = ((), (1,), (0, 1), (0,))[flips]
    return np.flip(values.swapaxes(0, 1) if is_transposed else values, axes)
