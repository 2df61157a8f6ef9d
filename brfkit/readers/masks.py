"""Outlines of masks, which tools write as run lengths or as small pictures.

An outline is x, y, x, y... of the convex hull of the mask's pixels, or nothing for an empty or
damaged mask.
"""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from brfkit.plugin import Array, Label, convex_hull

type Outline = tuple[float, ...]
UNUSABLE = "the mask is empty or damaged. Its box is used."
_MAX_PIXELS = 2**26


def with_mask(label: Label, outline: Outline) -> Label:
    return label._replace(outline=outline, note="" if outline else UNUSABLE)


def coco_outline(mask: dict[str, Any]) -> Outline:
    """COCO's runs go down the columns, and are either numbers or packed into text."""
    try:
        counts = mask["counts"]
        runs = _unpacked(counts) if isinstance(counts, str) else counts
        return _hull(_run_ends(runs, int(mask["size"][0]))[:, ::-1])
    except LookupError, TypeError, ValueError, OverflowError:
        return ()


def cvat_outline(runs: str, left: float, top: float, width: float) -> Outline:
    """CVAT's runs go along the rows of the mask's own box."""
    try:
        return _hull(_run_ends([int(run) for run in runs.split(",")], int(width)), left, top)
    except ValueError, OverflowError:
        return ()


def picture_outline(encoded: Any, left: float, top: float) -> Outline:
    """LabelMe's mask is a PNG file of its own box, in base 64."""
    try:
        with Image.open(io.BytesIO(base64.b64decode(encoded)), formats=["PNG"]) as picture:
            if picture.width * picture.height > _MAX_PIXELS:
                return ()
            filled = np.asarray(picture.convert("L")) > 0
    except OSError, TypeError, ValueError, SyntaxError, Image.DecompressionBombError:
        return ()
    rows = np.flatnonzero(filled.any(axis=1))
    first, last = filled.argmax(axis=1), filled.shape[1] - 1 - filled[:, ::-1].argmax(axis=1)
    return _hull(np.column_stack([np.r_[first[rows], last[rows]], np.r_[rows, rows]]), left, top)


def _unpacked(text: str) -> list[int]:
    """A character holds five bits of a signed number, lowest first, and a flag that more follow.

    From the fourth run on, the number is the difference from the run before last.
    """
    runs: list[int] = []
    value = shift = 0
    for character in text:
        code = ord(character) - 48
        value, shift = value | (code & 31) << shift, shift + 5
        if shift > 64:
            raise OverflowError
        if not code & 32:
            value -= (1 << shift) if code & 16 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _run_ends(runs: Sequence[int], length: int) -> Array:
    """(k, 2): the pixels that can be corners of the hull, as (position in its line, line number).

    runs: lengths of background and object in turn. length: the number of pixels in a line.
    """
    lengths = np.array(runs, np.int64)
    if length < 1 or lengths.ndim != 1 or (lengths < 0).any():
        raise ValueError
    filled = lengths[1::2] > 0
    last = lengths.cumsum()[1::2][filled] - 1
    first = last + 1 - lengths[1::2][filled]
    # A run that goes on into other lines also reaches both sides of the mask.
    wraps = first // length < last // length
    second_line, last_line = (first[wraps] // length + 1) * length, last[wraps] // length * length
    pixels = np.concatenate([first, last, second_line - 1, second_line, last_line - 1, last_line])
    return np.column_stack([pixels % length, pixels // length])


def _hull(pixels: Array, left: float = 0, top: float = 0) -> Outline:
    centres = convex_hull(pixels.astype(float))
    corners = centres[:, None] + np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    return tuple((convex_hull(corners.reshape(-1, 2)) + np.array([left, top])).ravel().tolist())
