"""The examples that a network learns from, cut while it learns from the ones before."""

from collections.abc import Iterator
from functools import partial
from itertools import batched, count

import attrs
import numpy as np

from brfkit.support.arrays import Array, Rng
from brfkit.support.crew import Crew, Round
from brfkit.support.progress import Progress
from brfkit.training.networks.descent import BATCH, Examples
from brfkit.training.verifying.crops import Candidates, CropSource
from brfkit.training.verifying.inputs import InputCutter, random_distortions
from brfkit.training.verifying.proposer import Proposer
from brfkit.training.verifying.targets import TARGET

_CHUNK = 24 * BATCH
"""Examples are cut this many at a time, image by image, and then shuffled."""
_CHUNK_MEGAPIXELS, _CHUNK_IMAGES = 40, 16
"""If the images do not all stay decoded, a chunk is cut from this much of them, or this many."""
_PIECE = 16
"""Cutting this many takes about as long as a thread waits for the others in a step of training."""


@attrs.frozen(eq=False)
class Supply:
    """images: the numbers of those to cut from. candidates: what earlier steps pass on in them."""

    proposer: Proposer
    source: CropSource
    images: Array
    candidates: Candidates
    cutter: InputCutter
    rng: Rng
    crew: Crew

    def examples(self, total: int, progress: Progress) -> Examples:
        examples, starts = self._blank(total), range(0, total, _CHUNK)
        for start in progress.track(starts, "Cutting patches", len(starts)):
            self.crew.run(self._filling(examples.select(slice(start, start + _CHUNK))))
        return examples

    def repeating_batches(self, distinct: int, progress: Progress) -> Iterator[Examples]:
        """Batches without end, of about `distinct` examples in ever new orders."""
        kept = self.examples(distinct + -distinct % BATCH, progress)
        for _ in count():
            yield from map(kept.select, self.rng.permutation(len(kept.codes)).reshape(-1, BATCH))

    def new_batches(self, total: int) -> Iterator[Examples]:
        """At least `total` batches, with no example twice.

        From the second batch on, other threads draw from `rng`, so the caller must leave it alone.
        """
        self.crew.run(self._filling(chunk := self._blank(_CHUNK)))
        for left in range(total * BATCH, 0, -_CHUNK):
            first, *others = (
                chunk.select(slice(start, start + BATCH)) for start in range(0, _CHUNK, BATCH)
            )
            yield first
            chunk = self._blank(_CHUNK)
            finish = self.crew.in_spare_time(self._filling(chunk) if left > _CHUNK else ())
            yield from others
            finish()

    def _blank(self, total: int) -> Examples:
        inputs = np.empty((total, *self.cutter.shape), np.uint8)
        return Examples(inputs, np.empty((total, 2), np.int32), np.empty(total, TARGET))

    def _filling(self, chunk: Examples) -> Iterator[Round]:
        images, total, piece = self.images, len(chunk.codes), _PIECE
        if not self.proposer.keeps_all_images:
            affordable = _CHUNK_MEGAPIXELS * 1e6 / self.source.sizes.prod(axis=1).mean()
            images = self.rng.permutation(images)[: max(int(affordable), _CHUNK_IMAGES)]
            piece = total  # Each piece would decode its image again.
        crops, chunk.targets[...] = self.source.draw(self.candidates, images, total, self.rng)
        distortions = random_distortions(total, self.cutter.side, self.source.inverted, self.rng)

        def cut(rows: tuple[int, ...]) -> None:
            octaves = self.proposer.pyramid(int(crops["image"][rows[0]])).octaves
            self.cutter.cut(octaves, crops, distortions, np.array(rows), chunk.inputs, chunk.codes)

        by_image = np.argsort(crops["image"], kind="stable")
        groups = np.split(by_image, np.flatnonzero(np.diff(crops["image"][by_image])) + 1)
        pieces = (batched(group.tolist(), piece, strict=False) for group in groups)
        yield [partial(cut, rows) for own in pieces for rows in own]
