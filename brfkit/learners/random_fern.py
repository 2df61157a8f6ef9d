"""Random ferns: a few binary tests whose joint result indexes a table."""

from collections.abc import Iterator
from typing import Literal

import attrs

from brfkit.learners.fern_growth import grown_ferns
from brfkit.learners.fern_pool import pooled_ferns
from brfkit.plugin import MAX_TESTS, Boosting, Learner, Split, option


@attrs.frozen
class RandomFern(Learner):
    """Ferns grown test by test from random candidates, or picked from the paper's shared pool."""

    name = "random-fern"

    bits: int = option(5, "Tests in a fern.", 1, MAX_TESTS)
    search: Literal["greedy", "pool"] = option(
        "greedy", "Grow each fern by its best next test, or try a fixed pool at every position."
    )
    candidates: int = option(
        256, "Greedy: random tests to choose each one from. The first ferns get more.", 8, 16384
    )
    rows: int = option(4000, "Greedy: samples, drawn by weight, that judge them.", 50, 10**6)
    pool: int = option(10, "Pool: ferns in it.", 1, 1000)
    patch: int = option(4, "Pool: the side, in cells, of the patch that a fern reads.", 1, 64)

    def splits(self, boosting: Boosting) -> Iterator[Split]:
        if self.search == "pool":
            return pooled_ferns(boosting, self.bits, self.pool, self.patch)
        return grown_ferns(boosting, self.bits, self.candidates, self.rows)
