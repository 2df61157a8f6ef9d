"""Video in and out, through PyAV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from brfkit.errors import DataError
from brfkit.support.arrays import Bytes
from brfkit.support.files import replacing

VIDEO_SUFFIXES = frozenset(
    [".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ogv", ".webm", ".wmv"]
)


class Video(NamedTuple):
    """Upright RGB frames, decoded as they are asked for. `length` is 0 if the file does not say."""

    frames: Iterator[Bytes]
    length: int
    rate: Fraction


def is_video_file(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.name.startswith(".")


def _pyav(path: Path) -> Any:
    try:
        import av
    except ImportError:
        raise DataError(f"{path} is a video, which needs PyAV: pip install av") from None
    return av


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    av = _pyav(path)
    try:
        # A playlist under a video's name must not make FFmpeg fetch other files or addresses.
        with (
            path.open("rb") as file,
            av.open(file, options={"protocol_whitelist": "none"}) as source,
        ):
            if not source.streams.video:
                raise DataError(f"Cannot read {path}: it holds no video.")
            stream = source.streams.video[0]
            stream.thread_type = "AUTO"
            frames = (
                np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                for frame in source.decode(stream)
            )
            yield Video(frames, stream.frames, stream.average_rate or Fraction(25))
    except (av.FFmpegError, OSError) as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None


@contextmanager
def video_writer(path: Path, rate: Fraction) -> Iterator[Callable[[Image.Image], None]]:
    """A function that adds a frame to an MP4 file, which appears when the block ends well."""
    av = _pyav(path)
    with replacing(path) as file, av.open(file, "w", format="mp4") as target:
        stream = target.add_stream("h264", rate.limit_denominator(1001), {"preset": "veryfast"})
        sized = False

        def write(picture: Image.Image) -> None:
            nonlocal sized
            if not sized:
                # The codec needs even sides.
                stream.width, stream.height = (side + side % 2 for side in picture.size)
                sized = True
            target.mux(stream.encode(av.VideoFrame.from_image(picture)))

        yield write
        target.mux(stream.encode())
