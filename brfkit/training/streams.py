"""Named streams of random numbers, so that no result depends on the order of the work."""

import zlib

import attrs
import numpy as np

from brfkit.errors import SpecError
from brfkit.support.arrays import Rng


@attrs.frozen
class Stream:
    """The user's seed, and a path such as label, view and fold. Each path has its own numbers."""

    seed: int
    path: tuple[int, ...] = ()

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise SpecError(f"seed: expected a whole number from 0, got {self.seed!r}.")

    def child(self, *names: str | int) -> Stream:
        steps = (zlib.crc32(str(name).encode(errors="replace")) for name in names)
        return Stream(self.seed, (*self.path, *steps))

    def rng(self, *names: str | int) -> Rng:
        """A new generator at the start of the stream with these further names."""
        path = self.child(*names).path
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=path))
