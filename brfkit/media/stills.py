"""The pages of a picture file, decoded upright and with every bit of their values."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple, NoReturn

import attrs
import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, UnidentifiedImageError

from brfkit.errors import DataError
from brfkit.media import wide_colour
from brfkit.media.unended_jpeg import completed
from brfkit.support.arrays import Array

type ImageSource = str | os.PathLike[str] | Image.Image | Array

MAX_PIXELS = 2**27
_SIDEWAYS = (5, 6, 7, 8)

Image.init()
# Pillow can only name these formats, or hands them to another program, as it does PostScript.
_NOT_DECODED = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
_FORMATS = [name for name in Image.ID if name not in _NOT_DECODED]
IMAGE_SUFFIXES = frozenset(
    suffix for suffix, name in Image.registered_extensions().items() if name in (*_FORMATS, "MPO")
)
"""How the files that Pillow decodes are usually named. Decoding itself goes by the content."""


class NotAnImageError(DataError):
    """The file does not start like a picture. It may still be a video."""


@attrs.frozen
class FilePage(os.PathLike[str]):
    """One of a file's several pages, counted from 0, as an image of its own."""

    path: Path
    number: int

    def __fspath__(self) -> str:
        return str(self.path)


class Page(NamedTuple):
    """One picture, of which only the header has been read.

    size: the upright (height, width). is_wide: whether its values have more than 8 bits.
    decode: gives (H, W), (H, W, 3) RGB or (H, W, 4) RGBA. Call it before taking the next page.
    stands_for_file: whether any further pages only show the same scene, as in a stereo JPEG.
    """

    size: tuple[int, int]
    is_wide: bool
    decode: Callable[[], Array]
    stands_for_file: bool = False


@contextmanager
def open_pages(source: ImageSource) -> Iterator[Iterator[Page]]:
    """At least one page. Of an animation these are the frames."""
    if not isinstance(source, str | os.PathLike | Image.Image | np.ndarray):
        raise DataError(f"An image is a path, a Pillow image or an array, not {type(source)}.")
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the image"
    try:
        with ExitStack() as stack:
            pages = _pages(source, stack)
            if isinstance(source, FilePage):
                pages = iter([next(islice(pages, source.number, None), None) or _no_such(source)])
            yield map(_checked, pages)
    except UnidentifiedImageError:
        raise NotAnImageError(
            f"Cannot read {name}: it is not an image, or it is damaged."
        ) from None
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        LookupError,
        TypeError,
        Image.DecompressionBombError,
    ) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise DataError(f"Cannot read {name}: {cause}.") from None


def decode(source: ImageSource) -> Array:
    """The values of a single picture. A file of several pages is refused."""
    if isinstance(source, np.ndarray):
        return _checked(_array_page(source)).decode()
    with open_pages(source) as pages:
        first = next(pages)
        values = first.decode()
        check_alone(first, pages)
        return values


def has_more(pages: Iterator[Page]) -> bool:
    try:
        return next(pages, None) is not None
    except Exception:
        # A damaged page counts, and is reported when somebody asks for it.
        return True


def check_alone(first: Page, others: Iterator[Page]) -> None:
    if not first.stands_for_file and has_more(others):
        raise DataError(
            "it has several pages, where one picture is needed. `brfkit detect` and "
            "`detector.stream` search every page. For one of them, save it as a file, or open it "
            "with Pillow and `seek` to it"
        )


def check_size(height: int, width: int) -> None:
    if not 0 < height * width <= MAX_PIXELS:
        raise DataError(
            f"An image must have 1 to {MAX_PIXELS:,} pixels, and this is {width} x {height}."
        )


def _no_such(page: FilePage) -> NoReturn:
    raise DataError(f"it has no page {page.number + 1}")


def _checked(page: Page) -> Page:
    check_size(*page.size)
    return page


def _pages(source: ImageSource, stack: ExitStack) -> Iterator[Page]:
    if isinstance(source, np.ndarray):
        yield _array_page(source)
    elif isinstance(source, Image.Image):
        yield _pillow_page(source)
    else:
        try:
            image = stack.enter_context(Image.open(source, formats=_FORMATS))
        except UnidentifiedImageError:
            tiff_pages = stack.enter_context(wide_colour.tiff_pages(source))
            yield from (Page(size, True, values) for size, values in tiff_pages)
        else:
            yield from map(_pillow_page, _frames(image))


def _frames(image: ImageFile.ImageFile) -> Iterator[Image.Image]:
    """The image at each of its frames, but for layers, thumbnails and a camera's side images."""
    size = image.size
    yield image
    for index in count(1) if image.format != "PSD" else ():
        try:
            image.seek(index)
        except EOFError:
            return
        is_reduced = (
            image.format == "TIFF" and image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1
        )
        if not (is_reduced or (image.format == "MPO" and image.size != size)):
            yield image


def _array_page(array: Array) -> Page:
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
    if not shaped or array.dtype.kind not in "buif":
        raise DataError(
            f"An image array holds numbers, H x W or H x W x 3, not {array.dtype} {array.shape}."
        )
    values = array[:, :, 0] if array.shape[2:] == (1,) else array
    return Page((array.shape[0], array.shape[1]), array.dtype != np.uint8, lambda: values)


def _pillow_page(image: Image.Image) -> Page:
    orientation = _orientation(image)
    # Pillow gives a TIFF's size as it will be once turned, and turns it while decoding.
    sideways = orientation in _SIDEWAYS and image.format != "TIFF"
    size = (image.width, image.height) if sideways else (image.height, image.width)
    if whole_values := wide_colour.decoder(image, orientation):
        return Page(size, True, whole_values)
    values = partial(_pillow_values, image, orientation)
    return Page(size, _is_wide_grey(image), values, stands_for_file=image.format == "MPO")


def _pillow_values(image: Image.Image, orientation: int) -> Array:
    try:
        image.load()
    except (OSError, SyntaxError) as error:
        if (whole := completed(image)) is None:
            raise DataError(
                f"{str(error).rstrip('.')}. Replace or remove it; `brfkit inspect` finds all such "
                "images in a data set."
            ) from None
        image = whole
    if orientation != 1:
        image = ImageOps.exif_transpose(image)
    if _is_wide_grey(image):
        return np.asarray(image)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode == "L" else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _is_wide_grey(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def _orientation(image: Image.Image) -> int:
    # Asking a PNG that has shown no EXIF so far would decode all of it.
    if image.format == "PNG" and "exif" not in image.info:
        return 1
    return int(image.getexif().get(ExifTags.Base.Orientation, 1))
