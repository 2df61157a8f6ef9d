"""What a caller of the library sees: its names, its result, its errors and its limits."""

import re

import numpy as np

BOX = np.dtype(
    (
        np.record,
        [(name, "f4") for name in ("x1", "y1", "x2", "y2", "score")]
        + [("label", "i4"), ("corners", "f4", (8,))],
    )
)

BAD_ARGUMENT, BAD_SIZE, SHORT_WORKSPACE, TOO_MANY_CANDIDATES = -1, -2, -3, -4

MAX_SIDE, MAX_PIXELS = 2**16, 2**28
"""Kernels keep places within an image in 32 bits."""


def prefix_of(stem: str) -> str:
    """A file's name as a C identifier. Letters beyond ASCII go by number, to keep names apart."""
    spelt = "".join(own if own.isascii() else f"u{ord(own):04x}" for own in stem)
    name = re.sub(r"\W", "_", spelt)
    return name if name[:1].isalpha() else f"model_{name}"


def function_names(prefix: str) -> list[str]:
    return [f"{prefix}_workspace", f"{prefix}_detect"]
