"""What refining with unrelated negatives does to a model on its ordinary, unseen images."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

import brfkit
from benchmarks.measuring import heading, row
from brfkit import Dataset, Detector

_SETS = "raccoon", "bolts"
_SPECS = {"default": [], "no verifier": ["verifier.name=none"]}
_STRATEGIES = "boundary-shift", "appended-stage", "full-retrain"
_MOST_SEEDS = 3


def run(root: Path, seeds: int) -> None:
    shown = Dataset(brfkit.read_dataset(negatives=root / "backgrounds/test").examples[::4], [])
    heading("Set", "Spec", "Strategy", "False positives, shown", "On the test set", "Recall", "F1")
    for name in _SETS:
        train, test = (brfkit.read_dataset(root / "wide" / name / own) for own in ("train", "test"))
        for title, overrides in _SPECS.items():
            spec = brfkit.load_spec("default", overrides)
            models = [brfkit.train(train, spec, seed) for seed in range(min(seeds, _MOST_SEEDS))]
            for strategy, figures in compare(models, train, shown, test).items():
                means = zip(np.mean(figures, axis=0), (0, 1, 3, 3), strict=True)
                row(name, title, strategy, *(f"{mean:.{digits}f}" for mean, digits in means))


def compare(
    models: Sequence[Detector], train: Dataset, shown: Dataset, test: Dataset
) -> dict[str, list[tuple[float, ...]]]:
    """By strategy, the figures of each model. Its place in `models` is its seed."""
    table = {"none": [figures_of(model, shown, test) for model in models]}
    # Negatives go to a verifier alone, so the strategy then makes no difference.
    for strategy in _STRATEGIES[-1:] if all(own.verification for own in models) else _STRATEGIES:
        table[strategy] = [
            figures_of(brfkit.refine(model, train + shown, strategy, seed), shown, test)
            for seed, model in enumerate(models)
        ]
    return table


def figures_of(detector: Detector, shown: Dataset, test: Dataset) -> tuple[float, ...]:
    """False positives on `shown` and on `test`, and the recall and F1 on `test`."""
    evaluation, thresholds = brfkit.evaluate(detector, test), detector.thresholds
    wrong = sum(own.counts_at(thresholds[label])[1] for label, own in evaluation.curves.items())
    alarms = sum(len(detector.detect(example.image)) for example in shown)
    return alarms, wrong, evaluation.overall.recall, evaluation.overall.f1
