"""Images as they come, turned into the pixels that detectors see."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from brfkit.errors import DataError
from brfkit.kernels.jit import kernel
from brfkit.support.arrays import Array, Bytes
from brfkit.support.files import files_below

ImageSource = str | os.PathLike[str] | Image.Image | Array

IMAGE_SUFFIXES = frozenset(
    [
        ".avif",
        ".bmp",
        ".gif",
        ".jfif",
        ".jp2",
        ".jpe",
        ".jpeg",
        ".jpg",
        ".pbm",
        ".pgm",
        ".png",
        ".pnm",
        ".ppm",
        ".tif",
        ".tiff",
        ".webp",
    ]
)
MAX_PIXELS = 2**27
BRIGHTNESS_WEIGHTS = 77, 150, 29
_SIDEWAYS = (5, 6, 7, 8)


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def list_images(folder: Path) -> list[Path]:
    return files_below(folder, is_image_file)


def image_size(source: ImageSource) -> tuple[int, int]:
    """The upright (height, width), from the header alone where it is a file."""
    if isinstance(source, np.ndarray):
        return _check_array(source).shape[0], source.shape[1]
    with _opened(source) as image:
        # Pillow gives a TIFF's size as it will be once turned.
        sideways = _orientation(image) in _SIDEWAYS and image.format != "TIFF"
        return (image.width, image.height) if sideways else (image.height, image.width)


def read_image(source: ImageSource) -> Bytes:
    """uint8 (H, W) or (H, W, 3) RGB: upright, with anything transparent laid on white."""
    if isinstance(source, np.ndarray):
        array = _to_bytes(_check_array(source))
        if array.ndim == 2 or array.shape[2] == 3:
            return array
        return array[:, :, 0] if array.shape[2] == 1 else read_image(Image.fromarray(array))
    with _opened(source) as image:
        # Asked before decoding, as `image_size` does.
        is_turned = _orientation(image) != 1
        try:
            image.load()
        except (OSError, SyntaxError) as error:
            raise DataError(
                f"{str(error).rstrip('.')}. Replace or remove it; `brfkit inspect` finds all such "
                "images in a data set."
            ) from None
        if is_turned:
            image = ImageOps.exif_transpose(image)
        if image.has_transparency_data and not image.mode.startswith("I"):
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        if image.mode not in ("L", "RGB", "F") and not image.mode.startswith("I"):
            image = image.convert("RGB")
        return _to_bytes(np.asarray(image))


def read_pixels(source: ImageSource, channels: int) -> Bytes:
    """uint8 (channels, H, W): brightness and, with 3 channels, two colour differences.

    Brightness Y is (77 R + 150 G + 29 B + 128) >> 8. The differences are (B - Y + 256) >> 1 and
    (R - Y + 256) >> 1, so both are 128 in a grey image.
    """
    image = read_image(source)
    if image.ndim == 2 and channels == 1:
        # Always writable and contiguous, so that kernels compile for one kind of array.
        return np.require(image, requirements=["C", "W"])[None]
    pixels = np.empty((channels, *image.shape[:2]), np.uint8)
    if image.ndim == 2:
        pixels[0], pixels[1:] = image, 128
    else:
        interleaved = np.ascontiguousarray(image).reshape(-1).view()
        interleaved.flags.writeable = False
        _separate_colours(interleaved, pixels.reshape(channels, -1))
    return pixels


@kernel
def _separate_colours(rgb: Bytes, pixels: Bytes) -> None:
    brightness, (red, green, blue) = pixels[0], BRIGHTNESS_WEIGHTS
    for i in range(len(brightness)):
        mixed = np.uint16(red * rgb[3 * i] + green * rgb[3 * i + 1] + blue * rgb[3 * i + 2] + 128)
        brightness[i] = mixed >> 8
    if len(pixels) == 3:
        blueness, redness = pixels[1], pixels[2]
        for i in range(len(brightness)):
            offset = np.uint16(256 - brightness[i])
            blueness[i] = np.uint16(rgb[3 * i + 2] + offset) >> 1
            redness[i] = np.uint16(rgb[3 * i] + offset) >> 1


@contextmanager
def _opened(source: ImageSource) -> Iterator[Image.Image]:
    if not isinstance(source, str | os.PathLike | Image.Image):
        raise DataError(f"An image is a path, a Pillow image or an array, not {type(source)}.")
    name = "the image" if isinstance(source, Image.Image) else os.fspath(source)
    try:
        if isinstance(source, Image.Image):
            _check_size(source.height, source.width)
            yield source
        else:
            with Image.open(source) as image:
                _check_size(image.height, image.width)
                yield image
    except UnidentifiedImageError:
        raise DataError(f"Cannot read {name}: it is not an image, or it is damaged.") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise DataError(f"Cannot read {name}: {cause}.") from None


def _orientation(image: Image.Image) -> int:
    # Asking a PNG that has shown no EXIF so far would decode all of it.
    if image.format == "PNG" and "exif" not in image.info:
        return 1
    return int(image.getexif().get(ExifTags.Base.Orientation, 1))


def _check_size(height: int, width: int) -> None:
    if not 0 < height * width <= MAX_PIXELS:
        raise DataError(
            f"An image must have 1 to {MAX_PIXELS:,} pixels, and this is {width} x {height}."
        )


def _check_array(array: Array) -> Array:
    shaped = array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4))
    if not shaped or array.dtype.kind not in "buif":
        raise DataError(
            f"An image array holds numbers, H x W or H x W x 3, not {array.dtype} {array.shape}."
        )
    _check_size(*array.shape[:2])
    return array


def _to_bytes(array: Array) -> Bytes:
    """Scale by the narrowest usual range that holds the values: 0..1, or 8, 10, 12... bits."""
    if array.dtype == np.uint8:
        return array
    low, high = float(array.min()), float(array.max())
    # Filters and resizing overshoot a little.
    slack = 0.25 if array.dtype.kind == "f" else 0
    fractions = array.dtype.kind in "bf" and high <= 1 + slack
    full = (
        1
        if fractions
        else next((2**n - 1 for n in range(8, 33, 2) if high < 2**n * (1 + slack)), 0)
    )
    if not (full and low >= -slack * full):
        raise DataError(f"Pixel values run from {low:g} to {high:g}. Scale them to 0..255.")
    return np.rint(array * np.float32(255 / full)).clip(0, 255).astype(np.uint8)
