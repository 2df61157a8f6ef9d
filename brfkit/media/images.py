"""Images as they come, turned into the pixels that detectors see."""

from pathlib import Path

import numpy as np
from PIL import Image

from brfkit.media.stills import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from brfkit.media.stills import ImageSource as ImageSource
from brfkit.media.stills import decode, open_pages
from brfkit.media.tones import ToneRange, to_bytes, usual_maximum
from brfkit.support.arrays import Bytes
from brfkit.support.files import files_below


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
