"""Encoding drawn frames as MP4."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

from brfkit.media.saving import DRAWING, mark_of
from brfkit.media.video import pyav
from brfkit.support.files import replacing

_LONGEST_GAP_SECONDS = 60


@contextmanager
def video_writer(path: Path, rate: Fraction) -> Iterator[Callable[..., None]]:
    """A function that adds a picture to the file, which appears when the block ends well.

    Its optional second argument is the picture's time in seconds, which keeps the pace of a
    source that has dropped frames.
    """
    av, rate = pyav(path), rate.limit_denominator(1001)
    with replacing(path) as file, av.open(file, "w", format="mp4") as target:
        target.metadata["comment"] = mark_of(DRAWING.name)
        stream = target.add_stream("h264", rate=rate, options={"preset": "veryfast"})
        tick = -1  # The time of the last frame, counted in frames.

        def write(picture: Image.Image, seconds: float | None = None) -> None:
            nonlocal tick
            # The codec needs even sides.
            padding = (0, picture.height % 2), (0, picture.width % 2), (0, 0)
            pixels = np.pad(np.asarray(picture), padding, mode="edge")
            if tick < 0:
                stream.codec_context.height, stream.codec_context.width = pixels.shape[:2]
            gap = round((seconds or 0) * rate) - tick
            tick += gap if 0 < gap < _LONGEST_GAP_SECONDS * rate else 1
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = tick, 1 / rate
            target.mux(stream.encode(frame))

        yield write
        target.mux(stream.encode())
