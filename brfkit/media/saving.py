"""Saving pictures with a comment in them, by which brfkit knows that it may replace them."""

import io
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from brfkit.support.ownership import OutputKind


def mark_of(name: str) -> str:
    """The comment for a picture or video of the kind with this name."""
    return f"A {name} by brfkit"


def _marked_kind(name: str) -> OutputKind:
    # PNG and JPEG hold their comment at the start, and MP4 at the very end.
    mark = mark_of(name).encode()
    return OutputKind(name, lambda content: mark in content[:128] or mark in content[-256:])


DRAWING, CONTACT_SHEET = _marked_kind("drawing"), _marked_kind("contact sheet")


def save_picture(picture: Image.Image, path: Path, kind: OutputKind = DRAWING) -> None:
    """As JPEG if the name says so, and otherwise as PNG."""
    content = io.BytesIO()
    if path.suffix.lower() in (".jpg", ".jpeg"):
        picture.save(content, "JPEG", quality=90, comment=mark_of(kind.name))
    else:
        texts = PngInfo()
        texts.add_text("Comment", mark_of(kind.name))
        picture.save(content, "PNG", compress_level=1, pnginfo=texts)
    kind.write({path: content.getvalue()})
