"""One tone range for all the frames of a video or a stream."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import numpy as np

from brfkit.errors import DataError
from brfkit.media.images import read_image
from brfkit.media.tones import ToneRange, tone_range_of
from brfkit.support.arrays import Array, Bytes

_HEADROOM_AFTER_A_SURVEY, _HEADROOM_WITHOUT = 0.05, 0.5
_MOST_CLIPPED = 0.25


class SteadyTones:
    """Maps frames by the model's range or, if it has none for them, by one of their own.

    survey: gives a sample of the frames to come. It is called only if they turn out to be wide.
    Without a sample the first frame sets the range. The range then changes only if a quarter of a
    frame falls outside it, as when a lens cap comes off.
    """

    def __init__(
        self, tones: ToneRange | None, survey: Callable[[], Iterable[Array]] = tuple
    ) -> None:
        self._of_model, self._survey = tones, survey
        self._own: ToneRange | None = None

    def pixels(self, values: Array) -> Bytes:
        if values.dtype == np.uint8 or (self._of_model and self._of_model.suits(values)):
            return read_image(values, self._of_model)
        if self._own is None:
            sample: list[Array] = []
            # Damage further on is reported when it is reached.
            with suppress(DataError):
                sample.extend(
                    _thinned(frame) for frame in self._survey() if frame.dtype != np.uint8
                )
            headroom = _HEADROOM_AFTER_A_SURVEY if sample else _HEADROOM_WITHOUT
            self._own = tone_range_of([_thinned(values), *sample], headroom)
        elif _share_outside(values, self._own) > _MOST_CLIPPED:
            self._own = tone_range_of([values], _HEADROOM_WITHOUT)
        return read_image(values, self._own)


def _thinned(frame: Array) -> Array:
    """A copy of up to about a megapixel, so that a sample of large frames fits in memory."""
    step = max(frame.shape[:2]) // 1024 + 1
    return frame[::step, ::step].copy()


def _share_outside(values: Array, tones: ToneRange) -> float:
    sample = np.atleast_3d(values)[::4, ::4, :3]
    return float(np.mean((sample < tones.low) | (sample > tones.high)))
