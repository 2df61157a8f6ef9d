"""Training the models that propose boxes. Importing this takes long, so the page opens first."""

from typing import Any

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from brfkit.datasets.dataset import Dataset, Example
from brfkit.model.calibration import Calibration
from brfkit.runtime.detector import Detector
from brfkit.support.progress import Progress
from brfkit.training.few_labels.choice import suits_a_verifier
from brfkit.training.few_labels.verified import with_verifier
from brfkit.training.run import Run
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.spec import load_spec
from brfkit.training.train import train
from brfkit.training.verified import proposing_geometries

_EFFORT, _EFFORT_BEFORE_FINISHING = 0.25, 0.06
"""Shares of a full verifier's training, which take a few seconds. Until an image is finished, more
would mostly teach that the unlabelled objects are background."""
_THRESHOLD_BEFORE_FINISHING = 0.4
"""Lower than usual: the person is still on the images that the model has learnt from, where it
knows the background, and has been taught to doubt the unlabelled objects."""
_NO_THIRD_LOOK = {"large_from": 10**6}
"""It would double the wait for each model."""


def proposing_model(
    data: Dataset, earlier: Detector | None, threads: int | None, progress: Progress
) -> Detector:
    """The first model must come at once. Later ones replace `earlier`, and can take longer.

    Once an image is finished they also carry on from its networks, so that their training adds up.
    """
    # As in `train`: BLAS's own threads gain nothing here, and stall on a busy machine.
    with threadpool_limits(1, "blas"):
        run = _start(data, _NO_THIRD_LOOK, threads, progress)
        if not suits_a_verifier(run):
            samples = int(np.clip(40 * sum(data.counts().values()), 600, 2000))
            return train(data, _cascade_spec(samples), threads=threads, progress=progress)
        if not all(example.partial for example in data):
            return with_verifier(run, _EFFORT if earlier else 0, earlier=earlier)
        detector = with_verifier(run, _EFFORT_BEFORE_FINISHING if earlier else 0)
    calibrations = (Calibration(threshold=_THRESHOLD_BEFORE_FINISHING),) * len(data.labels)
    return attrs.evolve(detector, calibrations=calibrations)


def warm_up(progress: Progress) -> None:
    """Train and run tiny models, so that the first real one does not wait for the compiler."""
    pixels = np.random.default_rng(0).integers(0, 90, (96, 160, 3), np.uint8)
    boxes = [(x, y, x + 24, y + 24) for x, y in [(10, 12), (60, 50), (115, 20)]]
    for left, top, right, bottom in boxes:
        pixels[top + 3 : bottom - 3, left + 3 : right - 3] += 150
    data = Dataset.of([Example(pixels, (96, 160), boxes, ["square"] * 3, partial=True)])
    with threadpool_limits(1, "blas"):
        verified = with_verifier(_start(data, {"examples": 1000}, 1, progress), 0)
    for detector in verified, train(data, _cascade_spec(100), threads=1, progress=progress):
        for image in pixels, pixels[:, :, 0]:
            detector.detect(image, 0)


def _start(data: Dataset, verifier: dict[str, int], threads: int | None, progress: Progress) -> Run:
    spec = load_spec({"verifier": verifier})
    geometries = proposing_geometries(data, spec)
    store = ImageStore.for_views(data, geometries, spec.scan.levels_per_octave)
    return Run.start(spec, store, 0, threads, progress)


def _cascade_spec(samples: int) -> dict[str, Any]:
    """About a quarter of the default's work, or less, so that it takes about a second."""
    return {
        "learner": {"rows": samples, "candidates": 128},
        "booster": {"learners": samples // 4},
        "bootstrap": {"rounds": 2},
        "verifier": {"name": "none"},
        "samples": {
            "positives": samples,
            "negatives": samples,
            "degraded": 0.2,
            "mining_megapixels": samples / 70,
        },
        "scan": {"levels_per_octave": 3},
        "validation": {"share": 0.5},
    }
