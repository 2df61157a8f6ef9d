"""Pictures of detections."""

import io
import zlib
from pathlib import Path

from PIL import Image, ImageColor, ImageDraw, ImageFont

from brfkit.files import write_atomically
from brfkit.images import ImageSource, read_image
from brfkit.runtime.detector import Detections


def draw_detections(image: ImageSource, found: Detections) -> Image.Image:
    """A colour copy of the image with each box, label and score drawn on it."""
    picture = Image.fromarray(read_image(image)).convert("RGB")
    pen = ImageDraw.Draw(picture)
    line = max(2, round(min(picture.size) / 300))
    font = ImageFont.load_default(size=6 * line)
    for box, score, label in reversed(list(found)):
        colour = ImageColor.getrgb(f"hsl({zlib.crc32(label.encode()) % 360}, 100%, 60%)")
        pen.rectangle(box, outline=colour, width=line)
        caption = f"{' '.join(label.split())} {score:.2f}"
        corner = max(box[0], 0), max(box[1] - 7 * line, 0)
        pen.rectangle(pen.textbbox(corner, caption, font), fill=colour)
        pen.text(corner, caption, fill="black", font=font)
    return picture


def save_picture(picture: Image.Image, path: Path) -> None:
    """As JPEG if the name says so, and otherwise as PNG."""
    content = io.BytesIO()
    if path.suffix.lower() in (".jpg", ".jpeg"):
        picture.save(content, "JPEG", quality=90)
    else:
        picture.save(content, "PNG", compress_level=1)
    write_atomically(path, content.getvalue())
