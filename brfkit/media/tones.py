"""Mapping values wider than 8 bits, such as a thermal camera's, to the 256 levels of detectors."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import NamedTuple

import attrs
import numpy as np

from brfkit.errors import DataError, SpecError
from brfkit.media.stills import ImageSource, open_pages
from brfkit.parts.options import option
from brfkit.support.arrays import Array, Bytes

_SAMPLED_IMAGES, _SAMPLED_VALUES = 64, 2**16
_BULK_PERCENTILES = 1, 99
_LEAST_BULK_LEVELS = 96
_HEADROOM = 0.1
"""The share of a learnt range that is added at each end, for frames that were not sampled."""
_OVERSHOOT = 0.25
"""How far filters and resizing may take floats beyond their usual range."""


@attrs.frozen
class ToneRange:
    """Maps `low` to level 0 and `high` to level 255, and clips what lies beyond.

    The map is a straight line, unless the bulk of the pixels would then get fewer than 96 levels.
    In that case they get 96, and the few darker and brighter pixels share the rest.
    """

    low: float = option(doc="The value that becomes black.")
    high: float = option(doc="The value that becomes white.")
    bulk_from: float = option(0.0, "Where most pixels start, as a share of the range.", 0, 1)
    bulk_to: float = option(1.0, "Where most pixels end, as a share of the range.", 0, 1)

    def __attrs_post_init__(self) -> None:
        if not (self.low < self.high and self.bulk_from < self.bulk_to):
            raise SpecError("high: it must lie above low, and bulk_to above bulk_from.")

    def levels(self, values: Array) -> Bytes:
        """uint8 of the same shape. A value that is not a number becomes black."""
        if values.dtype.kind == "u" and values.dtype.itemsize == 2:
            return np.asarray(_table(self)[values])
        return np.asarray(np.rint(np.fmax(np.interp(values, *self.knots), 0)), np.uint8)

    @property
    def knots(self) -> tuple[list[float], list[float]]:
        """Four values and their levels. The map runs straight from each to the next."""
        bulk = self.bulk_to - self.bulk_from
        bulk_levels = max(255 * bulk, _LEAST_BULK_LEVELS)
        below = (255 - bulk_levels) * self.bulk_from / (1 - bulk) if bulk < 1 else 0
        values = self.low + (self.high - self.low) * np.array([0, self.bulk_from, self.bulk_to, 1])
        return values.tolist(), [0, float(below), float(below + bulk_levels), 255]

    def suits(self, values: Array) -> bool:
        """False for values in other units than this range's, which it would make black or white.

        A range up to 1 does not suit values above 2. A wider range does not suit an ordinary
        picture, in 0..1 or 0..255, whose brightest value it would leave black.
        """
        brightest = np.fmax.reduce(values, axis=None, keepdims=True)
        if self.high == 1:
            return bool(brightest.item() <= 2) or _spread(values).brightest <= 2
        own, usual = (usual_maximum(top, values.dtype) for top in (brightest.item(), self.high))
        return own > 255 or own >= usual or bool(self.levels(brightest).item() > 1)


@lru_cache(maxsize=8)
def _table(tones: ToneRange) -> Bytes:
    return tones.levels(np.arange(2**16))


class _Spread(NamedTuple):
    """Where the values of a picture lie.

    darkest, brightest: the extremes, leaving out dead and hot pixels.
    sample: evenly spaced values between them.
    """

    darkest: float
    brightest: float
    sample: Array


def learn_tone_range(images: Iterable[ImageSource]) -> ToneRange | None:
    """One range for all that a camera gives, or None if its pictures need only 8 bits.

    It decodes up to 64 of the images, evenly spaced, and of 8-bit files reads only the header.
    An image that cannot be read is left to whoever needs its pixels.
    """
    given = images if isinstance(images, Sequence) else list(images)
    spreads = []
    for image in given[:: math.ceil(len(given) / _SAMPLED_IMAGES) or 1]:
        with suppress(DataError), open_pages(image) as pages:
            if (page := next(pages)).is_wide:
                spreads.append(_spread(page.decode()))
    if not spreads:
        return None
    tones = _range_of(spreads, _HEADROOM)
    if tones in (ToneRange(0, 1), ToneRange(0, 255)) and all(
        _holds_8_bits(spread.sample, int(tones.high)) for spread in spreads
    ):
        return None
    return tones


def tone_range_of(frames: Iterable[Array], headroom: float = 0) -> ToneRange:
    """The range that suits one or more decoded frames.

    headroom: the share to add at each end, if the values fill no usual range such as 0..4095.
    """
    return _range_of([_spread(frame) for frame in frames], headroom)


def to_bytes(values: Array, tones: ToneRange | None) -> Bytes:
    """Levels for (H, W) or (H, W, 3) values: by `tones`, or else by a range of their own."""
    if values.dtype == np.uint8:
        return values
    return (tones if tones and tones.suits(values) else tone_range_of([values])).levels(values)


def usual_maximum(brightest: float, dtype: np.dtype[np.generic]) -> int:
    """The top of the narrowest usual range that holds a value: 0..1, or 8, 10, 12... bits."""
    room = 1 + _OVERSHOOT * (dtype.kind == "f")
    if dtype.kind in "bf" and brightest <= room:
        return 1
    return next((2**bits - 1 for bits in range(8, 33, 2) if brightest < 2**bits * room), 2**32 - 1)


def _range_of(spreads: Sequence[_Spread], headroom: float) -> ToneRange:
    """The usual range of the values if they fill it well, and otherwise their own."""
    darkest, brightest = min(s.darkest for s in spreads), max(s.brightest for s in spreads)
    sample = np.concatenate([spread.sample for spread in spreads])
    top, span = usual_maximum(brightest, sample.dtype), brightest - darkest
    if not span:
        return ToneRange(0, top)
    # Pictures in 0..1 or 0..255 are mostly ordinary ones, whose contrast should stay as it is.
    is_filled = span >= top / (8 if top <= 255 else 2)
    is_within = darkest >= -_OVERSHOOT * top * (sample.dtype.kind == "f") and brightest < 2 * top
    if is_within and (_holds_8_bits(sample, top) or (is_filled and top <= 255)):
        return ToneRange(0, top)
    low, high = darkest - headroom * span, brightest + headroom * span
    if is_within and is_filled:
        low, high = min(darkest, 0), max(brightest, top)
    bulk = (np.percentile(sample, _BULK_PERCENTILES).astype(float) - low) / (high - low)
    is_crowded = 0 < 255 * (bulk[1] - bulk[0]) < _LEAST_BULK_LEVELS
    return ToneRange(low, high, *(bulk.clip(0, 1) if is_crowded else ()))


def _holds_8_bits(sample: Array, top: int) -> bool:
    """Whether these are levels of 0..255 that were scaled up to `top`, so that none is lost."""
    levels = sample.astype(float) * (255 / top)
    rounding = 0.5 * 255 / top if top > 255 else 0
    return bool(np.abs(levels - np.rint(levels)).max() <= rounding + 1e-3)


def _spread(values: Array) -> _Spread:
    values = values[:, :, :3] if values.ndim == 3 else values
    values = values.astype(np.float32) if values.dtype.kind == "b" else values
    numbers = values[np.isfinite(values)] if values.dtype.kind == "f" else values.ravel()
    if not numbers.size:
        raise DataError("None of the pixel values is a number. Scale them to 0..255.")
    # An odd step that is no multiple of 3 meets every colour, and seldom only some columns.
    sample = numbers[:: 6 * (numbers.size // (6 * _SAMPLED_VALUES)) + 1]
    low = float(np.percentile(sample, _BULK_PERCENTILES[0], method="higher"))
    high = float(np.percentile(sample, _BULK_PERCENTILES[1], method="lower"))
    low, high = min(low, high), max(low, high)
    if min(values.shape[:2]) >= 3:
        # An object covers 3 x 3 pixels somewhere, which a faulty pixel, row or column does not.
        dark, bright = (_over_3_by_3(values, extreme) for extreme in (np.maximum, np.minimum))
        low = float(dark.min(initial=low, where=np.isfinite(dark)))
        high = float(bright.max(initial=high, where=np.isfinite(bright)))
    # Fine detail reaches somewhat further than that, and a faulty pixel much further.
    reach = (high - low) / 4 or math.inf
    sound = numbers[(numbers >= np.float64(low - reach)) & (numbers <= np.float64(high + reach))]
    darkest, brightest = sound.min(), sound.max()
    return _Spread(float(darkest), float(brightest), sample.clip(darkest, brightest))


def _over_3_by_3(values: Array, extreme: np.ufunc) -> Array:
    rows = reduce(extreme, (values[:-2], values[1:-1], values[2:]))
    return reduce(extreme, (rows[:, :-2], rows[:, 1:-1], rows[:, 2:]))
