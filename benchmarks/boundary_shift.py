"""The experiments of Chin and Suter, with what the paper lacks: unseen images, recall and cost."""

from pathlib import Path

import attrs
import numpy as np

import brfkit
from benchmarks.measuring import heading, row, spread, timed
from benchmarks.peer import grown
from benchmarks.tasks import tasks
from brfkit import Dataset, Detector, Example

_NON_FACES, _SET, _UNSEEN = 10_564, 50, 150
_STRONG_SEEDS = 3
_PAPERS_SHIFT = "boundary-shift", "bootstrap.refining=table-2"
_STRATEGIES = {
    "boundary-shift": ("boundary-shift",),
    "the paper's shift": _PAPERS_SHIFT,
    "the paper's, with its printed test": (*_PAPERS_SHIFT, "bootstrap.acceptance=printed"),
    "appended-stage": ("appended-stage",),
    "full-retrain": ("full-retrain",),
}
_ONE_CLEAN_STAGE = "bootstrap.rounds=1", "booster.stages=1", "booster.false_positive_rate=0"


@attrs.frozen
class Experiment:
    """One trained cascade. `growth` takes its boxes to MIT+CMU's, which hold the whole head."""

    original: Dataset
    base: Detector
    seed: int
    faces: Dataset
    growth: float

    def refined(self, start: Detector, shown: Dataset, strategy: str, *overrides: str):
        data = self.original + shown
        return timed(
            brfkit.refine, start, data, strategy, self.seed, overrides=overrides, threads=1
        )

    def curve(self, detector: Detector):
        found = [
            grown(detector.detect(e.image, 0, 24 / self.growth), self.growth) for e in self.faces
        ]
        return brfkit.measure(found, self.faces, {"face": 0}, 0.3).curves["face"]

    def strategies(self, shown: Dataset, unseen: Dataset) -> dict[str, tuple[float, ...]]:
        def figures(detector: Detector, seconds: float, threshold: float | None = None):
            alarms = [_alarms(detector, data, threshold) for data in (shown, unseen)]
            curve = self.curve(detector)
            recall = curve.counts_at(threshold or detector.thresholds["face"])[0] / curve.objects
            hits = [detector.search(example.image)[0] for example in unseen.examples[:20]]
            cost = sum(found.lookups for found in hits) / sum(found.windows for found in hits)
            return *alarms, recall, len(detector.views[0].cascade), cost, seconds

        table = {"none": figures(self.base, 0)}
        for name, arguments in _STRATEGIES.items():
            table[name] = figures(*self.refined(self.base, shown, *arguments))
        curve = self.curve(self.base)
        reached = min(
            np.searchsorted(curve.recall, table["boundary-shift"][2]), len(curve.scores) - 1
        )
        return table | {
            "threshold moved to the shift's recall": figures(self.base, 0, curve.scores[reached])
        }

    def papers_figures(self, first: Dataset, second: Dataset) -> list[float]:
        """Percentage falls on both sets and a rich image, and the final stage's size on that."""
        base, falls = self.base, []
        richest = Dataset([max(first, key=lambda example: len(base.detect(example.image)))], [])
        for shown in first, second, richest:
            shifted, _ = self.refined(base, shown, *_PAPERS_SHIFT)
            falls.append(100 * (1 - _alarms(shifted, shown) / _alarms(base, shown)))
        return falls + [
            len(
                self.refined(start, richest, "appended-stage", *_ONE_CLEAN_STAGE)[0]
                .views[0]
                .cascade
            )
            - len(start.views[0].cascade)
            for start in (shifted, base)
        ]


def run(root: Path, seeds: int) -> None:
    backgrounds = _decoded(brfkit.read_dataset(negatives=root / "backgrounds/test")).examples
    shuffled = [
        backgrounds[index] for index in np.random.default_rng(0).permutation(len(backgrounds))
    ]
    first, second = Dataset(shuffled[:_SET], []), Dataset(shuffled[_SET : 2 * _SET], [])
    unseen = Dataset(shuffled[-_UNSEEN:], [])
    faces = _decoded(brfkit.read_dataset(root / "mit_cmu"))

    original = _decoded(brfkit.read_dataset(root / "bioid_faces")) + _non_faces(root)
    spec = brfkit.load_spec("chin-suter", ["bootstrap.name=none"])
    runs = [
        Experiment(original, brfkit.train(original, spec, seed), seed, faces, 1.35)
        for seed in range(seeds)
    ]
    heading(
        "Fall on set 1, %",
        "On set 2, %",
        "On the rich image, %",
        "Final stage, with the shift",
        "Without",
    )
    row(
        *(
            spread(column, 0)
            for column in np.transpose([run.papers_figures(first, second) for run in runs])
        )
    )
    _print_strategies("BioID cascade", [run.strategies(first, unseen) for run in runs])

    # A stronger cascade makes few mistakes, so it is shown more images.
    original, shown = _decoded(tasks(root)["faces"].read()), Dataset(shuffled[:-_UNSEEN], [])
    runs = [
        Experiment(original, brfkit.train(original, "viola-jones", seed), seed, faces, 1)
        for seed in range(min(seeds, _STRONG_SEEDS))
    ]
    _print_strategies("Web faces cascade", [run.strategies(shown, unseen) for run in runs])


def _print_strategies(title: str, tables: list[dict[str, tuple[float, ...]]]) -> None:
    heading(
        title,
        "False positives, shown",
        "Unseen",
        "MIT+CMU recall",
        "Weak learners",
        "Look-ups a window",
        "Seconds",
    )
    for name in tables[0]:
        means = np.mean([table[name] for table in tables], axis=0)
        row(
            name,
            *(f"{mean:.{digits}f}" for mean, digits in zip(means, (0, 0, 3, 0, 1, 1), strict=True)),
        )
    none, shift, retrain = (
        np.transpose([table[name] for table in tables])
        for name in ("none", "boundary-shift", "full-retrain")
    )
    heading(title, "Shown false positives removed, %", "Recall, points", "Times as fast")
    row(
        "boundary-shift",
        spread(100 * (1 - shift[0] / none[0]), 0),
        spread(100 * (shift[2] - none[2]), 1),
        spread(retrain[-1] / shift[-1], 0),
    )


def _decoded(data: Dataset) -> Dataset:
    return Dataset([attrs.evolve(e, image=brfkit.read_image(e.image)) for e in data], data.labels)


def _non_faces(root: Path) -> Dataset:
    """Random patches a little larger than the window, as the paper took from the web."""
    rng, patches = np.random.default_rng(0), []
    sources = brfkit.read_dataset(negatives=root / "backgrounds/train")
    for example, share in zip(
        sources, np.array_split(range(_NON_FACES), len(sources)), strict=True
    ):
        image = brfkit.read_image(example.image)
        for top, left in rng.integers(np.subtract(example.size, 27), size=(len(share), 2)):
            patches.append(Example(image[top : top + 28, left : left + 28].copy(), (28, 28)))
    return Dataset(patches, [])


def _alarms(detector: Detector, data: Dataset, threshold: float | None = None) -> int:
    return sum(len(detector.detect(example.image, threshold)) for example in data)
