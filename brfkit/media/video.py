"""Decoding video, through PyAV."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from brfkit.errors import DataError
from brfkit.media.containers import is_cut_off
from brfkit.media.stills import check_size
from brfkit.support.arrays import Array, Bytes
from brfkit.support.extras import require_extra

_TEXT_CODECS = ("ansi", "bintext", "idf", "xbin")
"""FFmpeg would film a text file as it scrolls by."""
_ATTACHED_PICTURE, _TILE = 1 << 10, 1 << 19
"""Bits of a stream's disposition."""


class NotAVideoError(DataError):
    """FFmpeg finds no pictures in the file."""


def pyav(name: object) -> Any:
    require_extra("video", f"Cannot read {name}: video", NotAVideoError)
    import av

    return av


class Video:
    """The main video stream of an open PyAV container.

    rate: frames a second, or None for pictures in a format that only FFmpeg reads.
    length: about how many frames there are, or 0 if that is not known.
    """

    def __init__(self, container: Any, name: str) -> None:
        streams = [
            stream
            for stream in container.streams.video
            if stream.codec_context
            and stream.codec_context.name not in _TEXT_CODECS
            and not stream.disposition.value & _ATTACHED_PICTURE
        ]
        if not streams:
            raise NotAVideoError(f"Cannot read {name}: it holds no video that FFmpeg decodes.")
        if any(stream.disposition.value & _TILE for stream in streams):
            raise DataError(f"Cannot read {name}: it is stored in tiles. Save it as JPEG or PNG.")
        self.name, self._container = name, container
        self.stream = max(streams, key=_area)
        self.other_streams = len(streams) - 1
        rate = self.stream.guessed_rate or self.stream.average_rate or 25
        is_picture = container.format.name.endswith(("_pipe", "image2"))
        is_picture &= self.stream.codec_context.name != "mjpeg"
        self.rate = None if is_picture else Fraction(rate.numerator, rate.denominator)
        self.length: int = self.stream.frames or round(
            (container.duration or 0) / 1e6 * float(rate)
        )
        self.is_damaged, self.decoded, self.packets_end = False, 0, 0

    def frames(self) -> Iterator[Any]:
        """PyAV's frames. It carries on past damage, and notes that in `is_damaged`."""
        av = pyav(self.name)
        try:
            for packet in self._container.demux(self.stream):
                # A recording that starts between key frames is sound from the first of them.
                self.is_damaged |= packet.is_corrupt and self.decoded > 0
                self.packets_end = max(self.packets_end, (packet.pos or 0) + packet.size)
                yield from self._decode(packet)
        except av.InvalidDataError:
            self.is_damaged = True
            yield from self._decode(None)

    def _decode(self, packet: Any) -> Iterator[Any]:
        try:
            frames = self.stream.decode(packet)
        except pyav(self.name).FFmpegError:
            self.is_damaged |= self.decoded > 0
            return
        for frame in frames:
            check_size(frame.height, frame.width)
            self.is_damaged |= frame.is_corrupt
            self.decoded += 1
            yield frame


class _VideoFile(io.FileIO):
    def seek(self, offset: int, whence: int = 0, /) -> int:
        # Looking for the index of a cut-off file, FFmpeg may seek to nowhere. It can go on after
        # a refusal, but not after an exception.
        try:
            return super().seek(offset, whence)
        except OSError:
            return -1


def _area(stream: Any) -> int:
    return int(stream.codec_context.width * stream.codec_context.height)


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    """Once all the frames are taken, leaving the block raises DataError if some were missing."""
    av = pyav(path)
    try:
        with _VideoFile(str(path)) as file:
            try:
                # A playlist must not make FFmpeg fetch other files or addresses.
                options = {"protocol_whitelist": "none"}
                container = av.open(file, container_options=options)
            except av.FFmpegError, OSError, ValueError:
                raise NotAVideoError(
                    f"Cannot read {path}: it is not an image or a video, or it is cut off or "
                    "damaged. A playlist is not followed."
                ) from None
            with container:
                video, format_name = Video(container, str(path)), container.format.name
                video.stream.codec_context.thread_type = "AUTO"
                yield video
            if not video.decoded:
                raise NotAVideoError(f"Cannot read {path}: FFmpeg finds no frame in it.")
            is_short = file.seekable() and is_cut_off(file, format_name, video.packets_end)
            if video.is_damaged or is_short:
                raise DataError(
                    f"{path} is cut off or damaged. Only {video.decoded} frames could be read."
                )
    except (av.FFmpegError, OSError) as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None


def frame_values(frame: Any) -> Array:
    """(H, W, 3) RGB or, for wide grey, (H, W), with the values that the camera gave."""
    layout = frame.format
    bits = layout.components[0].bits
    is_grey = layout.name.startswith(("gray", "ya"))
    # YUV of up to 10 bits is ordinary video, which is already graded for a screen.
    if bits <= (8 if is_grey or layout.is_rgb else 10):
        return np.asarray(frame.to_ndarray(format="rgb24"))
    if "f16" in layout.name or "f32" in layout.name:
        return np.asarray(frame.to_ndarray(format="grayf32le" if is_grey else "gbrpf32le"))
    # FFmpeg scales narrower values up to 16 bits.
    return np.asarray(frame.to_ndarray(format="gray16le" if is_grey else "rgb48le") >> 16 - bits)


def display_matrix(frame: Any) -> Array:
    """(2, 2): a stored pixel's row vector (x, y), times this, gives where it is shown."""
    if (side_data := frame.side_data.get("DISPLAYMATRIX")) is None:
        return np.eye(2)
    matrix = np.frombuffer(bytes(side_data), np.int32).reshape(3, 3)[:2, :2].astype(float)
    if not np.linalg.det(matrix):
        return np.eye(2)
    return np.asarray(matrix / np.linalg.norm(matrix, axis=0))


def as_displayed(pixels: Bytes, matrix: Array) -> Bytes:
    """Mirrored and turned. As in FFmpeg, a turn that is no right angle loses the corners."""
    if np.linalg.det(matrix) < 0:
        pixels, matrix = pixels[:, ::-1], matrix * [[-1], [1]]
    anticlockwise = round(-math.degrees(math.atan2(matrix[0, 1], matrix[0, 0])))
    if anticlockwise % 90 == 0:
        return np.rot90(pixels, anticlockwise // 90)
    return np.asarray(Image.fromarray(pixels).rotate(anticlockwise, Image.Resampling.BILINEAR))
