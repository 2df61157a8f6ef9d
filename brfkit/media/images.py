"""Images as they come, turned into the pixels that detectors see."""

from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from brfkit.errors import DataError
from brfkit.media.stills import IMAGE_SUFFIXES as IMAGE_SUFFIXES
from brfkit.media.stills import FilePage, check_alone, decode, has_more, open_pages
from brfkit.media.stills import ImageSource as ImageSource
from brfkit.media.tones import ToneRange, to_bytes, usual_maximum
from brfkit.support.arrays import Bytes
from brfkit.support.files import files_below

type Size = tuple[int, int]
"""The upright height and width."""

_MOST_PAGES = 500
"""A page is reached through all those before it, so reading each costs the square of this."""


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def list_images(folder: Path) -> list[Path]:
    return files_below(folder, is_image_file)


def image_size(source: ImageSource) -> Size:
    """Of a single picture, from the header alone where it is a file."""
    with open_pages(source) as pages:
        check_alone(first := next(pages), pages)
        return first.size


def first_picture(path: Path) -> tuple[Path | FilePage, Size]:
    """The file itself, or its first page if it has several."""
    with open_pages(path) as pages:
        first = next(pages)
        is_alone = first.stands_for_file or not has_more(pages)
        return path if is_alone else FilePage(path, 0), first.size


def every_picture(path: Path) -> list[tuple[Path | FilePage, Size]]:
    """The file itself, or each of its pages if it has several."""
    image, size = first_picture(path)
    if not isinstance(image, FilePage):
        return [(image, size)]
    with open_pages(path) as pages:
        sizes = [page.size for page in islice(pages, _MOST_PAGES + 1)]
    if len(sizes) > _MOST_PAGES:
        raise DataError(f"{path} has over {_MOST_PAGES} pages. Save them as separate files.")
    return [(FilePage(path, number), size) for number, size in enumerate(sizes)]


def read_image(source: ImageSource, tones: ToneRange | None = None) -> Bytes:
    """uint8 (H, W) or (H, W, 3) RGB: a single picture, upright, with transparency laid on white.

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
