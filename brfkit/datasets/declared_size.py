"""Comparing an image with the size that its label file declares."""

from typing import Any

from brfkit.datasets.entries import Located
from brfkit.datasets.labels import number


def size_fault(image: Located, written_width: Any, written_height: Any, place: str) -> str:
    """Why the labels may not fit the image, or "" if they do or declare no size."""
    path, size = image
    height, width = (
        0 if side is None or not str(side).strip() else number(side, f"{place}, image size")
        for side in (written_height, written_width)
    )
    # Tools write 0 or -1 for a size that they do not know.
    if min(height, width) <= 0 or (round(height), round(width)) == size:
        return ""
    change = "rotated, perhaps by its EXIF tag," if (width, height) == size else "resized"
    return (
        f"The labels are for a {width:g} x {height:g} image, but {path} is {size[1]} x {size[0]}: "
        f"it was {change} and the boxes may not fit. If they do, correct the declared size."
    )
