"""Detecting in one picture after another."""

import os
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from PIL import Image

from brfkit.errors import DataError
from brfkit.media.images import ImageSource
from brfkit.media.inputs import media_in
from brfkit.media.live import LiveSource
from brfkit.media.notebook import detections_html
from brfkit.media.pictures import Loader, Picture, Source, loaders, survey_of
from brfkit.media.steady_tones import SteadyTones
from brfkit.media.tones import ToneRange
from brfkit.runtime.detections import Detections
from brfkit.support.arrays import Bytes
from brfkit.support.parallel import ordered_map, thread_count

type StreamSource = ImageSource | int | Iterable[ImageSource | int]


@attrs.frozen(eq=False)
class FrameDetections(Detections):
    """The detections in one picture of a stream, with that picture.

    image: uint8 (H, W) or (H, W, 3) RGB. source: the file or camera, or None for an array.
    index: the frame's or page's number in its source, from 0, or None for a single picture.
    seconds: the time since the first frame of a video, and otherwise None.
    """

    image: Bytes = attrs.field(repr=False, kw_only=True)
    source: str | None = attrs.field(kw_only=True)
    index: int | None = attrs.field(kw_only=True)
    seconds: float | None = attrs.field(kw_only=True)

    @classmethod
    def of(cls, found: Detections, picture: Picture) -> FrameDetections:
        return cls(
            *(getattr(found, field.name) for field in attrs.fields(Detections)),
            image=picture.pixels,
            source=picture.source,
            index=picture.number,
            seconds=picture.seconds,
        )

    def _repr_html_(self) -> str:
        return detections_html(self, self.draw())

    def draw(self, image: ImageSource | None = None, *, bgr: bool = False) -> Image.Image:
        """As `Detections.draw`, by default on the frame's own picture."""
        return super().draw(self.image) if image is None else super().draw(image, bgr=bgr)


def stream(
    detect: Callable[..., Detections],
    source: StreamSource,
    tones: ToneRange | None = None,
    *,
    bgr: bool = False,
    threads: int | None = None,
    **options: Any,
) -> Generator[FrameDetections]:
    """Call `detect(pixels, threads=..., **options)` on every picture of a source, in order.

    source: a file, a folder, a camera's number, an address, an image, or an iterable of those.
    bgr: the arrays in `source` are in OpenCV's order of colours.

    What cannot be read raises DataError in its turn, so a cut-off video first gives its frames.
    """

    def look(picture: Picture, threads: int) -> FrameDetections:
        return FrameDetections.of(detect(picture.pixels, threads=threads, **options), picture)

    note = partial(warnings.warn, stacklevel=2)
    given: Any = [source] if _is_single(source) else source
    sources: Iterable[Source] = (each for item in given for each in sources_of(item, note, bgr))
    # An iterator may be a camera of the caller's own, so it is not read ahead.
    if reads_ahead := isinstance(given, Sequence | np.ndarray):
        sources = list(sources)
        reads_ahead = not any(isinstance(each, LiveSource) for each in sources)
    steady = SteadyTones(tones, partial(survey_of, sources if isinstance(sources, list) else []))
    pictures = (loader for each in sources for loader in loaders(each, tones, note, steady))
    with closing(look_at_each(look, pictures, thread_count(threads), reads_ahead)) as results:
        for result in results:
            if isinstance(result, DataError):
                raise result
            yield result


def sources_of(given: Any, note: Callable[[str], None], bgr: bool = False) -> Sequence[Source]:
    """What one thing that the user names stands for: all the media of a folder, or itself."""
    if live := LiveSource.named_by(given):
        return [live]
    if isinstance(given, str | os.PathLike):
        return media_in(path, note) if (path := Path(given)).is_dir() else [path]
    if bgr and isinstance(given, np.ndarray) and given.shape[2:] in ((3,), (4,)):
        return [given[:, :, ::-1] if given.shape[2] == 3 else given[:, :, [2, 1, 0, 3]]]
    return [given]


def look_at_each[Result](
    look: Callable[[Picture, int], Result],
    pictures: Generator[Loader],
    threads: int,
    reads_ahead: bool,
) -> Generator[Result | DataError]:
    """`look(picture, threads)` for each picture, or the reason why it could not be read.

    Reading ahead gives each thread a picture of its own, which is fastest. Otherwise all the
    threads work on one picture, which gives each result soonest.
    """

    def load_and_look(loader: Loader) -> Result | DataError:
        try:
            picture = loader()
        except DataError as error:
            return error
        return look(picture, threads // workers)

    with closing(pictures):
        first = list(islice(pictures, threads if reads_ahead else 0))
        workers = max(len(first), 1)
        yield from ordered_map(load_and_look, chain(first, pictures), workers)


def _is_single(source: StreamSource) -> bool:
    if isinstance(source, np.ndarray):
        return source.ndim < 3 or (source.ndim == 3 and source.shape[2] <= 4)
    return isinstance(source, str) or not isinstance(source, Iterable)
