"""Whether a difference is larger than the noise between seeds."""

import math
import statistics
from collections.abc import Sequence

import attrs

_CONFIDENCE = 0.95


@attrs.frozen
class Spread:
    """A figure over seeds. One seed gives no standard deviation; a fixed model's is 0."""

    mean: float
    sd: float | None
    count: int

    @classmethod
    def of(cls, values: Sequence[float], fixed: bool = False) -> Spread:
        sd = statistics.stdev(values) if len(values) > 1 else 0.0 if fixed else None
        return cls(statistics.fmean(values), sd, len(values))


@attrs.frozen
class Difference:
    """The difference between two means over seeds.

    margin: half the width of its 95% interval by Welch's method, or None with too few seeds.
    """

    value: float
    margin: float | None

    @classmethod
    def between(cls, first: Spread, second: Spread) -> Difference:
        # SciPy comes with an extra, and this module is also imported without it.
        from scipy.special import stdtrit  # type: ignore[import-untyped]

        value = first.mean - second.mean
        if first.sd is None or second.sd is None:
            return cls(value, None)
        sides = (first.sd, first.count), (second.sd, second.count)
        variances = [(sd**2 / count, count) for sd, count in sides if sd]
        if not variances:
            return cls(value, 0.0)
        total = sum(variance for variance, _ in variances)
        freedom = 1 / sum((variance / total) ** 2 / (count - 1) for variance, count in variances)
        return cls(value, float(stdtrit(freedom, (1 + _CONFIDENCE) / 2)) * math.sqrt(total))

    @property
    def beyond_noise(self) -> bool | None:
        return None if self.margin is None else abs(self.value) > self.margin

    @property
    def verdict(self) -> str:
        return {None: "noise unknown", True: "beyond noise", False: "within noise"}[
            self.beyond_noise
        ]
