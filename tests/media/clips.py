"""Videos for tests, written with PyAV itself."""

import socket
import threading
import time
from contextlib import contextmanager, suppress

import av
import numpy as np

from brfkit import Detections
from brfkit.runtime.streaming import stream

NOTHING = Detections(np.empty((0, 4)), np.empty(0), np.empty(0, str))


def frames_of(source, tones=None, **options):
    return stream(lambda *_, **__: NOTHING, source, tones, **options)


def numbered_frames(count):
    """Noisy 48 x 64 RGB frames, with a mean of 20 that rises by 2 from each to the next."""
    noise = np.random.default_rng(0).integers(0, 41, (count, 48, 64, 1))
    return list((noise + 2 * np.arange(count)[:, None, None, None]).astype(np.uint8).repeat(3, 3))


def write_clip(path, frames, codec="h264", layout=None, container=None, **options):
    path.parent.mkdir(exist_ok=True)
    with av.open(str(path), "w", format=container, options=options) as target:
        video = target.add_stream(codec, rate=25)
        video.codec_context.height, video.codec_context.width = frames[0].shape[:2]
        video.codec_context.pix_fmt = layout or ("yuvj420p" if codec == "mjpeg" else "yuv420p")
        for pixels in frames:
            target.mux(video.encode(av.VideoFrame.from_ndarray(pixels, format=layout or "rgb24")))
        target.mux(video.encode())
    return path


@contextmanager
def served(content, seconds):
    """The address of a loopback stream that sends the content once, over so many seconds."""

    def send():
        with suppress(OSError), server.accept()[0] as connection:
            for piece in np.array_split(np.frombuffer(content, np.uint8), 100):
                connection.sendall(piece)
                time.sleep(seconds / 100)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=send, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.getsockname()[1]}"
