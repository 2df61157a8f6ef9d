"""Choosing the boxes that a verifier learns from."""

import attrs
import numpy as np

from brfkit.support.arrays import Array, Floats, Rng
from brfkit.support.boxes import centres, sides
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.verifying.symmetries import COMMON, IS_MIRRORED, TRANSFORMS, symmetries
from brfkit.training.verifying.targets import CROP, NEAR_MISS, TARGET, fill_targets
from brfkit.training.verifying.truths import IGNORE_REGION, Truths

_OBJECT_SHARE, _RANDOM_SHARE = 0.5, 0.1
"""Of the crops: those on objects, and those anywhere. The rest are candidates."""
_OBJECT_JITTER, _CANDIDATE_JITTER = (0.03, 0.32), 0.05
"""The standard deviation of a box's shift and change of size, in its own sides."""
_SLIGHT_TURN = np.radians(6)
"""The standard deviation of a turn that leaves an upright box about right."""


@attrs.frozen(eq=False)
class Candidates:
    """Boxes (n, 4) that earlier steps pass on, with each one's image, score and frequency."""

    boxes: Floats
    images: Array
    scores: Floats
    weights: Floats


@attrs.frozen(eq=False)
class CropSource:
    """sizes: (images, 2) widths and heights. symmetries, inverted: as in `Symmetries`."""

    truths: Truths
    sizes: Floats
    symmetries: Floats
    inverted: float
    headed: bool

    @classmethod
    def of(
        cls, store: ImageStore, turned: set[str], headed: bool, mirror: bool | str
    ) -> CropSource:
        """turned, headed: as for `Truths.of`. mirror: the spec's `samples.mirror`."""
        data = store.data
        truths = Truths.of(data.examples, data.labels, turned, headed)
        shares, inverted = symmetries(
            truths, len(data.labels), lambda image: store.pyramid(data.examples[image])
        )
        if headed:
            shares[:] = ~IS_MIRRORED
        elif mirror != "auto":
            shares[:, IS_MIRRORED] = shares[:, ~IS_MIRRORED] * bool(mirror)
        # Infrared and microscopes show things either way round, but no colour photograph does.
        inverted *= store.channels == 1
        sizes = np.array([example.size[::-1] for example in data], float)
        return cls(truths, sizes, shares, inverted, headed)

    def draw(
        self, candidates: Candidates, images: Array, count: int, rng: Rng
    ) -> tuple[Array, Array]:
        """CROP and TARGET records in some images, in random order: objects with their boxes
        jittered, candidates, and boxes anywhere."""
        truths = self.truths
        rows = np.flatnonzero(np.isin(truths.images, images) & (truths.labels != IGNORE_REGION))
        offered = np.flatnonzero(np.isin(candidates.images, images))
        on_objects = round(count * _OBJECT_SHARE) if len(rows) else 0
        proposed = count - on_objects - round(count * _RANDOM_SHARE) if len(offered) else 0
        rarity = np.bincount(truths.labels[rows])[truths.labels[rows]] ** -0.5
        objects = _weighted(rows, rarity, on_objects, rng)
        chosen = _weighted(offered, candidates.weights[offered], proposed, rng)
        anywhere = rng.choice(images, count - on_objects - proposed)
        extents = sides(rng.choice(truths.boxes[truths.labels != IGNORE_REGION], len(anywhere)))
        extents *= rng.lognormal(0, 0.4, (len(anywhere), 1))

        transforms, axes = self._orientations(objects, count, rng)
        seen = truths.points[objects] @ axes[:on_objects].transpose(0, 2, 1)
        low, high = seen.min(axis=1), seen.max(axis=1)
        others = np.vstack([sides(candidates.boxes[chosen]), extents])
        is_sideways = np.abs(axes[on_objects:, :1, 0]) < 0.5**0.5
        extents = np.vstack([high - low, np.where(is_sideways, others[:, ::-1], others)])
        middles = np.vstack(
            [
                np.einsum("ni,nij->nj", (low + high) / 2, axes[:on_objects]),
                centres(candidates.boxes[chosen]),
                rng.random((len(anywhere), 2)) * self.sizes[anywhere],
            ]
        )
        jitter = np.full((count, 1), _CANDIDATE_JITTER)
        jitter[:on_objects] = rng.uniform(*_OBJECT_JITTER, size=(on_objects, 1))
        middles += np.einsum("ni,nij->nj", rng.normal(0, 0.7, (count, 2)) * jitter * extents, axes)
        extents *= np.exp(jitter * (rng.normal(0, 1, (count, 1)) + rng.normal(0, 1, (count, 2))))

        crops, order = np.zeros(count, CROP), rng.permutation(count)
        fields = np.column_stack([middles, extents, axes.reshape(count, 4)])[order]
        for name, values in zip(CROP.names or (), fields.T, strict=False):
            crops[name] = values
        crops["image"] = np.concatenate(
            [truths.images[objects], candidates.images[chosen], anywhere]
        )[order]
        targets = np.zeros(count, TARGET)
        shapes = truths.boxes, truths.points, truths.rectangles, truths.is_outlined
        fill_targets(crops, truths.starts, truths.labels, *shapes, self.headed, targets)
        # A mirrored arrow, say, is neither the class that it was nor background.
        is_unknown = self.symmetries[targets["label"], transforms[order]] == 0
        targets["weight"][is_unknown & (targets["overlap"] > NEAR_MISS)] = 0
        return crops, targets

    def _orientations(self, objects: Array, count: int, rng: Rng) -> tuple[Array, Floats]:
        """For crops of which the first show these objects: one of TRANSFORMS, and that with a
        further turn, which is slight unless the object lies any way round and has an outline."""
        truths = self.truths
        labels = np.append(
            truths.labels[objects], rng.integers(len(self.symmetries), size=count - len(objects))
        )
        shares = self.symmetries.cumsum(axis=1)[labels]
        transforms = (shares < rng.random((count, 1)) * shares[:, -1:]).sum(axis=1)
        turns_freely = np.all(self.symmetries[labels, 1:4] >= COMMON, axis=1)
        turns_freely[: len(objects)] &= truths.is_outlined[objects]
        turns_freely[len(objects) :] &= truths.is_outlined[truths.labels != IGNORE_REGION].all()
        slight = rng.normal(0, _SLIGHT_TURN, count)
        angles = np.where(turns_freely, rng.uniform(-np.pi / 4, np.pi / 4, count), slight)
        cos, sin = np.cos(angles), np.sin(angles)
        turns = np.stack([cos, sin, -sin, cos], axis=1).reshape(count, 2, 2)
        return transforms, TRANSFORMS[transforms] @ turns


def _weighted(values: Array, weights: Array, count: int, rng: Rng) -> Array:
    return rng.choice(values, count, p=weights / weights.sum()) if count else values[:0]
