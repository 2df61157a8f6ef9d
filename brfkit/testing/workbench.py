"""Small training problems with a given part in them, for the checks and for plugins' own tests."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cache, lru_cache
from typing import Any

from brfkit.datasets.dataset import Dataset
from brfkit.parts.part import Part
from brfkit.parts.registry import installed, part_table, using_parts
from brfkit.runtime.detector import Detector
from brfkit.support.progress import Progress
from brfkit.testing.scenes import generated_scenes
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.run import Run
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.sampling.positives import cut_positives
from brfkit.training.spec import Spec, load_spec
from brfkit.training.train import train
from brfkit.training.verifying.contract import Verifier
from brfkit.training.window_choice import choose_geometries

QUICK: dict[str, dict[str, Any]] = {
    "samples": {"positives": 600, "negatives": 600},
    "validation": {"share": 0.5},
    "verifier": {"name": "none"},
}


@cache
def training_scenes() -> Dataset:
    return generated_scenes(20, seed=1)


@cache
def unseen_scenes() -> Dataset:
    return generated_scenes(15, seed=2)


def offered(part: Part) -> AbstractContextManager[None]:
    """A block in which the registry has this part, whether or not it is installed."""
    known = any(entry.part is type(part) for entry in installed().entries)
    return nullcontext() if known else using_parts(type(part))


def quick_spec(part: Part | None, overrides: Mapping[str, Any] | None = None) -> Spec:
    """The default parts but for this one, which must be on offer, with few samples."""
    own = {part.kind: part_table(part)} if part else {}
    if isinstance(part, Verifier):
        # These scenes are so easy that validation would drop any verifier.
        own["validation"] = {"share": 0.25, "keep_verifier": "always"}
    return load_spec(QUICK | own, overrides or {})


def train_with(part: Part | None, overrides: Mapping[str, Any] | None = None) -> Detector:
    return train(training_scenes(), quick_spec(part, overrides), threads=1)


@lru_cache(maxsize=8)
def trained(part: Part | None) -> Detector:
    """One model for all the checks of a part."""
    return train_with(part)


def example_trainer(part: Part) -> Trainer:
    """A new Trainer on generated scenes, with this part in its spec. Its seed is fixed."""
    with offered(part):
        spec = quick_spec(part)
    data = training_scenes()
    geometries = choose_geometries(data, data.labels, spec)
    store = ImageStore.for_views(data, geometries, spec.scan.levels_per_octave)
    run = Run.start(spec, store, 0, 1, Progress())
    scenes, rng = run.scenes(data.labels), run.stream.rng()
    (job,) = run.jobs(data.labels[0], geometries, scenes)
    trainer = Trainer(job, scenes, cut_positives(scenes, job, rng).samples, rng)
    trainer.draw_negatives()
    return trainer
