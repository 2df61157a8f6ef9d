"""Any source as a series of pictures: a file's pages, a video's frames or a camera's."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from brfkit.errors import DataError
from brfkit.media.images import read_image
from brfkit.media.inputs import is_named_as_video
from brfkit.media.live import LiveSource, open_live
from brfkit.media.steady_tones import SteadyTones
from brfkit.media.stills import (
    IMAGE_SUFFIXES,
    ImageSource,
    NotAnImageError,
    decode,
    has_more,
    open_pages,
)
from brfkit.media.tones import ToneRange
from brfkit.media.video import (
    NotAVideoError,
    Video,
    as_displayed,
    display_matrix,
    frame_values,
    open_video,
)
from brfkit.support.arrays import Array, Bytes

type Source = ImageSource | LiveSource

_SURVEYED_FRAMES, _SURVEY_REACH = 32, 2048


class Picture(NamedTuple):
    """pixels: as `read_image` gives them. source: the file's name, or None for an array.

    number: of the frame or page, from 0, or None if the source is a single picture.
    length: about how many frames the source has, or 0. seconds, rate: only in a video.
    """

    pixels: Bytes
    source: str | None
    number: int | None = None
    length: int = 0
    seconds: float | None = None
    rate: Fraction | None = None


type Loader = Callable[[], Picture]
"""Any thread may call it. It raises DataError in the place of what could not be read."""


def loaders(
    source: Source,
    tones: ToneRange | None,
    note: Callable[[str], None],
    steady: SteadyTones | None = None,
) -> Iterator[Loader]:
    """A loader for each picture of a source.

    tones: the model's range for values wider than 8 bits, if it has one.
    steady: gives one range to several sources that are single pictures. Without it, and without
        `tones`, each gets a range of its own.
    """
    try:
        if isinstance(source, LiveSource):
            with open_live(source) as (video, frames):
                yield from _of_frames(video, frames, SteadyTones(tones))
        elif isinstance(source, Path) and is_named_as_video(source):
            # Pillow would take motion JPEG for its first frame.
            yield from _of_video(source, tones, note)
        elif isinstance(source, Path) and not source.is_file():
            # A pipe can be read only once, so it is taken for a single picture.
            yield partial(Picture, read_image(source, tones), str(source))
        else:
            yield from _of_pages_or_video(source, tones, note, steady)
    except DataError as error:
        yield partial(_fail, error)


def survey_of(sources: Sequence[Source]) -> Iterator[Array]:
    """The values of up to 32 evenly spaced sources, less those that have only 8 bits."""
    for source in sources[:: _survey_step(len(sources))]:
        if not isinstance(source, LiveSource):
            with suppress(DataError), open_pages(source) as pages:
                if (page := next(pages)).is_wide:
                    yield page.decode()


def _of_pages_or_video(
    source: ImageSource,
    tones: ToneRange | None,
    note: Callable[[str], None],
    steady: SteadyTones | None,
) -> Iterator[Loader]:
    name = str(source) if isinstance(source, Path) else None
    try:
        with open_pages(source) as pages:
            is_wide, has_several = next(pages).is_wide, has_more(pages)
    except NotAnImageError as not_an_image:
        assert isinstance(source, Path)
        try:
            yield from _of_video(source, tones, note)
        except NotAVideoError as not_a_video:
            raise not_an_image if source.suffix.lower() in IMAGE_SUFFIXES else not_a_video from None
        return
    if has_several:
        steady = SteadyTones(tones, partial(_survey_pages, source))
        with open_pages(source) as pages:
            for index, page in enumerate(pages):
                yield partial(Picture, steady.pixels(page.decode()), name, index)
    elif is_wide and steady:
        yield partial(Picture, steady.pixels(decode(source)), name)
    else:
        yield lambda: Picture(read_image(source, tones), name)


def _of_video(path: Path, tones: ToneRange | None, note: Callable[[str], None]) -> Iterator[Loader]:
    with open_video(path) as video:
        if video.other_streams:
            note(f"{path} has {video.other_streams + 1} video tracks. Only the largest is read.")
        # A pipe can be read only once.
        survey = partial(_survey_video, path) if path.is_file() else tuple
        yield from _of_frames(video, enumerate(video.frames()), SteadyTones(tones, survey))


def _of_frames(
    video: Video, frames: Iterable[tuple[int, Any]], steady: SteadyTones
) -> Iterator[Loader]:
    start, rotation, matrix = None, None, None
    for index, frame in frames:
        # Reading side data ties a frame into a reference cycle, which delays freeing its pixels.
        if matrix is None or frame.rotation != rotation:
            rotation, matrix = frame.rotation, display_matrix(frame)
        start = frame.time if start is None else start
        seconds = index / float(video.rate or 1) if frame.time is None else frame.time - start
        pixels = as_displayed(steady.pixels(frame_values(frame)), matrix)
        yield partial(Picture, pixels, video.name, index, video.length, seconds, video.rate)


def _survey_pages(source: ImageSource) -> Iterator[Array]:
    with open_pages(source) as pages:
        step = _survey_step(sum(1 for _ in islice(pages, _SURVEY_REACH)))
    with open_pages(source) as pages:
        yield from (page.decode() for page in islice(pages, 0, _SURVEY_REACH, step))


def _survey_video(path: Path) -> Iterator[Array]:
    with open_video(path) as video:
        step = _survey_step(min(video.length, _SURVEY_REACH))
        yield from map(frame_values, islice(video.frames(), 0, step * _SURVEYED_FRAMES, step))


def _survey_step(length: int) -> int:
    return math.ceil(length / _SURVEYED_FRAMES) or 1


def _fail(error: DataError) -> Picture:
    raise error
