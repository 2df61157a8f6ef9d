"""JPEG files that hold all their pixels but lack the end marker, as some cameras write them."""

import io
import re
from pathlib import Path

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

_END = b"\xff\xd9"
_START_OF_SCAN = 0xDA
_MARKER_WITH_A_LENGTH = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_COEFFICIENTS = 64


def completed(image: Image.Image) -> Image.Image | None:
    """The decoded picture of a file that Pillow found truncated, or None if it lacks pixels.

    The decoder reads a little ahead. So the file is continued in two different ways, and it holds
    the whole picture if both give the same pixels.
    """
    if not (isinstance(image, JpegImageFile) and image.filename):
        return None
    content = Path(str(image.filename)).read_bytes().removesuffix(b"\xff")
    # A progressive file is decoded only once its end is seen, whatever scans it lacks.
    is_progressive = bool(image.info.get("progressive"))
    if is_progressive and _finished_coefficients(content) < _COEFFICIENTS * image.layers:
        return None
    first, second = (
        Image.open(io.BytesIO(content + filler * 64 + _END * is_progressive))
        for filler in (b"\x00", b"\xb6")
    )
    try:
        return first if first.tobytes() == second.tobytes() else None
    except OSError:
        return None


def _finished_coefficients(content: bytes) -> int:
    """How many of the components' coefficients the scans give down to the last bit."""
    finished, place = 0, 0
    while marker := _MARKER_WITH_A_LENGTH.search(content, place):
        place = marker.start(2) + max(int.from_bytes(marker[2]), 2)
        if marker[1][0] == _START_OF_SCAN and marker.end() + 4 <= place <= len(content):
            components, (first, last, bits) = content[marker.end()], content[place - 3 : place]
            finished += components * (last - first + 1) * (bits & 15 == 0)
    return finished
