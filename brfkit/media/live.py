"""Cameras and network streams, which go on whether or not their frames are taken."""

import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from brfkit.errors import DataError
from brfkit.media.video import Video, pyav

_PATIENCE_SECONDS = 10
_NETWORK_PROTOCOLS = "crypto,http,httpproxy,https,rtmp,rtmps,rtp,rtsp,srt,srtp,tcp,tls,udp"
"""Without `file`, so that a playlist on a server cannot name this computer's files."""


@attrs.frozen
class LiveSource:
    """name: for results and messages. The other fields are as FFmpeg takes them."""

    name: str
    address: str
    driver: str | None = None
    options: dict[str, str] = attrs.Factory(dict)

    @classmethod
    def named_by(cls, given: object) -> LiveSource | None:
        """The source that a camera's number or an address means. A file of that name wins."""
        if isinstance(given, int):
            return cls._camera(given)
        if not isinstance(given, str):
            return None
        if re.match(r"[A-Za-z][\w+.-]+://", given):
            options = {"protocol_whitelist": _NETWORK_PROTOCOLS, "analyzeduration": "500000"}
            return cls(_without_secrets(given), given, None, options)
        if device := re.fullmatch(r"/dev/video([0-9]+)", given):
            return cls._camera(int(device[1]))
        is_number = re.fullmatch(r"[0-9]{1,3}", given) and not Path(given).exists()
        return cls._camera(int(given)) if is_number else None

    @classmethod
    def _camera(cls, number: int) -> LiveSource:
        name = f"camera {number}"
        if sys.platform == "darwin":
            return cls(name, f"{number}:none", "avfoundation", {"framerate": "30"})
        if sys.platform == "win32":
            # DirectShow knows cameras only by name.
            devices = pyav(name).enumerate_input_devices("dshow")
            cameras = [device.name for device in devices if "video" in device.media_types]
            if not 0 <= number < len(cameras):
                raise DataError(f"There is no {name}. This computer has {len(cameras)}.")
            return cls(name, f"video={cameras[number]}", "dshow")
        return cls(name, f"/dev/video{number}", "v4l2")


def _without_secrets(address: str) -> str:
    """Results get passed around, and cameras take passwords in any part of their address."""
    address = re.sub(r"(?<=://)[^/]*@", "", address, count=1)
    return re.sub(r"(?i)(pas[a-z]*|pwd?|token|key|secret|auth|signature)=[^&]*", r"\1=...", address)


@contextmanager
def open_live(source: LiveSource) -> Iterator[tuple[Video, Iterator[tuple[int, Any]]]]:
    """The video, and its numbered frames: each time the newest, so that numbers may be skipped.

    A recording on a server, which has a known length, gives every frame.
    """
    av = pyav(source.name)
    try:
        container = av.open(
            source.address,
            format=source.driver,
            container_options=source.options,
            timeout=_PATIENCE_SECONDS,
        )
    except (av.FFmpegError, OSError, ValueError) as error:
        raise _failure(source, error) from None
    try:
        video = Video(container, source.name)
    except DataError:
        container.close()
        raise
    try:
        if container.duration and not source.driver:
            with container:
                yield video, enumerate(video.frames())
            if video.is_damaged:
                raise DataError(f"{source.name} broke off after {video.decoded} frames.")
        else:
            newest = _NewestFrame(video, container)
            try:
                yield video, iter(newest.take, None)
            finally:
                newest.stop()
    except (av.FFmpegError, OSError) as error:
        raise _failure(source, error) from None
    if not video.decoded:
        raise DataError(f"Cannot read {source.name}: it ended before its first frame.")


def _failure(source: LiveSource, error: Exception) -> DataError:
    is_silent = isinstance(error, pyav(source.name).ExitError)
    cause = getattr(error, "strerror", None) or error
    cause = f"nothing came for {_PATIENCE_SECONDS} seconds" if is_silent else cause
    return DataError(f"Cannot read {source.name}: {cause}.")


class _NewestFrame:
    """Decodes on a thread of its own, keeps only the last frame, and closes the container."""

    def __init__(self, video: Video, container: Any) -> None:
        self._changed = threading.Condition()
        self._frame: tuple[int, Any] | None = None
        self._error: Exception | None = None
        self._is_over = False
        self._thread = threading.Thread(target=self._read, args=(video, container), daemon=True)
        self._thread.start()

    def take(self) -> tuple[int, Any] | None:
        """Wait for a frame that has not been taken. None means that the source has ended."""
        with self._changed:
            self._changed.wait_for(lambda: self._frame or self._is_over)
            frame, self._frame = self._frame, None
        if frame is None and self._error:
            raise self._error
        return frame

    def stop(self) -> None:
        self._is_over = True
        # Long enough for a camera to be free again, without waiting for a stream that has stalled.
        self._thread.join(0.5)

    def _read(self, video: Video, container: Any) -> None:
        try:
            with container:
                for numbered in enumerate(video.frames()):
                    with self._changed:
                        self._frame = numbered
                        self._changed.notify()
                    if self._is_over:
                        break
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._is_over = True
                self._changed.notify()
