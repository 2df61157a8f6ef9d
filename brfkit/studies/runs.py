"""The runs that a study consists of."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.errors import SpecError
from brfkit.studies.study import Data, Study
from brfkit.studies.tables import Size


@attrs.frozen(eq=False)
class Training:
    """The spec is a plain table, so that a worker without its plugins can say which it lacks."""

    spec: dict[str, dict[str, Any]]
    data: Dataset
    seed: int


@attrs.frozen(eq=False)
class Run:
    """One model, trained or loaded, on every test set of `data`."""

    data: Data
    variant: str
    model: Training | Path
    size: int | None = None
    """Training images with objects. A baseline has none."""

    @property
    def seed(self) -> int | None:
        return self.model.seed if isinstance(self.model, Training) else None

    def __str__(self) -> str:
        training = "" if self.seed is None else f" ({self.size} images, seed {self.seed})"
        return f"{self.variant} on {self.data.name}{training}"


def plan(study: Study) -> Iterator[Run]:
    for data in study.data:
        if data.train is not None:
            counts = dict.fromkeys(_count(size, data.train, data.name) for size in study.sizes)
            for count, seed in itertools.product(counts, study.seeds):
                chosen = subset(data.train, count, seed)
                for variant in study.variants:
                    training = Training(variant.spec.to_dict(), chosen, seed)
                    yield Run(data, variant.name, training, count)
        for baseline in study.baselines:
            if data.name in baseline.data:
                yield Run(data, baseline.name, baseline.path)


def subset(data: Dataset, count: int, seed: int) -> Dataset:
    """`count` images with objects and the same share of the rest, in their order.

    For one seed, a smaller subset lies within a larger one.
    """
    with_objects = _has_objects(data)
    total = sum(with_objects)
    if count == total:
        return data
    order = np.random.default_rng(seed).permutation(len(data)).tolist()
    full = [index for index in order if with_objects[index]]
    empty = [index for index in order if not with_objects[index]]
    chosen = sorted(full[:count] + empty[: math.ceil(len(empty) * count / total)])
    return attrs.evolve(data, examples=[data.examples[index] for index in chosen])


def _has_objects(data: Dataset) -> list[bool]:
    return [any(len(example.boxes_of(label)[0]) for label in data.labels) for example in data]


def _count(size: Size, data: Dataset, name: str) -> int:
    total = sum(_has_objects(data))
    if size != "all" and size > total:
        raise SpecError(
            f"sizes: {size} is more than the {total} training images with objects in {name!r}. "
            'Give a smaller size, or "all".'
        )
    return total if size == "all" else size
