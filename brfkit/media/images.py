"""Images as they come, turned into the pixels that detectors see."""

from pathlib import Path

import numpy as np
from PIL import Image

from brfkit.kernels.jit import kernel
from brfkit.media.stills import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from brfkit.media.stills import MAX_PIXELS as MAX_PIXELS
from brfkit.media.stills import ImageSource as ImageSource
from brfkit.media.stills import decode, open_pages
from brfkit.media.tones import ToneRange, to_bytes, usual_maximum
from brfkit.support.arrays import Bytes
from brfkit.support.files import files_below

BRIGHTNESS_WEIGHTS = 77, 150, 29


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def list_images(folder: Path) -> list[Path]:
    return files_below(folder, is_image_file)


def image_size(source: ImageSource) -> tuple[int, int]:
    """The upright (height, width), from the header alone where it is a file."""
    with open_pages(source) as pages:
        return next(pages).size


def read_image(source: ImageSource, tones: ToneRange | None = None) -> Bytes:
    """uint8 (H, W) or (H, W, 3) RGB: the first page, upright, with transparency laid on white.

    tones: maps values that are wider than 8 bits. None chooses a range for this image alone.
    """
    values = decode(source)
    if values.shape[2:] != (4,):
        return to_bytes(values, tones)
    if values.dtype != np.uint8:
        alpha = values[:, :, 3]
        opacity = ToneRange(0, usual_maximum(float(alpha.max()), alpha.dtype)).levels(alpha)
        values = np.dstack([to_bytes(values[:, :, :3], tones), opacity])
    picture = Image.fromarray(values)
    white = Image.new("RGBA", picture.size, "white")
    return np.asarray(Image.alpha_composite(white, picture).convert("RGB"))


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
