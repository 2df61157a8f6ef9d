"""The experiments of Chin and Suter, with what the paper lacks: unseen images, recall and cost."""

from collections import defaultdict
from pathlib import Path

import numpy as np

import brfkit
from benchmarks.measuring import heading, row, spread, timed
from benchmarks.peer import grown
from brfkit import Dataset, Example

_NON_FACES, _SET, _UNSEEN = 10_564, 50, 150
_HEAD_OVER_FACE = 1.35
"""MIT+CMU's boxes hold the head, and BioID's just the face."""
_STRATEGIES = {
    "boundary-shift": ("boundary-shift", []),
    "boundary-shift, as printed": ("boundary-shift", ["bootstrap.acceptance=printed"]),
    "appended-stage": ("appended-stage", []),
    "full-retrain": ("full-retrain", []),
}
_ONE_CLEAN_STAGE = "bootstrap.rounds=1", "booster.stages=1", "booster.false_positive_rate=0"


def run(root: Path, seeds: int) -> None:
    backgrounds = _decoded(brfkit.read_dataset(negatives=root / "backgrounds/test"))
    faces = _decoded(brfkit.read_dataset(root / "mit_cmu"))
    original = _decoded(brfkit.read_dataset(root / "bioid_faces")) + _non_faces(root)
    first, second, unseen = (
        Dataset(part, [])
        for part in np.split(
            np.random.default_rng(0).permutation(backgrounds.examples),
            [_SET, 2 * _SET, 2 * _SET + _UNSEEN],
        )[:3]
    )
    table, rich = defaultdict(list), []
    for seed in range(seeds):
        spec = brfkit.load_spec("chin-suter", ["bootstrap.name=none"])
        base = brfkit.train(original, spec, seed)

        def refined(shown, strategy, overrides, start=base, seed=seed):
            return timed(
                brfkit.refine,
                start,
                original + shown,
                strategy,
                seed,
                overrides=overrides,
                threads=1,
            )

        def figures(detector, seconds, threshold=None):
            alarms = [_alarms(detector, data, threshold) for data in (first, unseen)]
            recall = _curve(detector, faces).counts_at(threshold or detector.thresholds["face"])[0]
            hits = [detector.search(example.image)[0] for example in unseen.examples[:20]]
            cost = sum(found.lookups for found in hits) / sum(found.windows for found in hits)
            return (
                *alarms,
                recall / faces.counts()["face"],
                len(detector.heads[0].cascade),
                cost,
                seconds,
            )

        table["none"].append(figures(base, 0))
        for name, arguments in _STRATEGIES.items():
            table[name].append(figures(*refined(first, *arguments)))
        curve = _curve(base, faces)
        reached = min(
            np.searchsorted(curve.recall, table["boundary-shift"][-1][2]), len(curve.scores) - 1
        )
        table["threshold moved to the shift's recall"].append(
            figures(base, 0, curve.scores[reached])
        )

        richest = Dataset(
            [max(first, key=lambda example, base=base: len(base.detect(example.image)))], []
        )
        on_second, on_richest = (
            refined(shown, "boundary-shift", [])[0] for shown in (second, richest)
        )
        falls = [
            1 - table["boundary-shift"][-1][0] / table["none"][-1][0],
            1 - _alarms(on_second, second) / _alarms(base, second),
            1 - _alarms(on_richest, richest) / _alarms(base, richest),
        ]
        added = [
            len(refined(richest, "appended-stage", _ONE_CLEAN_STAGE, start)[0].heads[0].cascade)
            - len(start.heads[0].cascade)
            for start in (on_richest, base)
        ]
        rich.append([100 * fall for fall in falls] + added)

    heading(
        "Strategy",
        "False positives, shown",
        "Unseen",
        "MIT+CMU recall",
        "Weak learners",
        "Look-ups a window",
        "Seconds",
    )
    for name, runs in table.items():
        row(
            name,
            *(
                f"{mean:.{digits}f}"
                for mean, digits in zip(np.mean(runs, axis=0), (0, 0, 3, 0, 1, 1), strict=True)
            ),
        )
    heading(
        "Fall on set 1, %",
        "On set 2, %",
        "On the rich image, %",
        "Final stage, with the shift",
        "Without",
    )
    row(*(spread(column, 0) for column in np.transpose(rich)))


def _decoded(data: Dataset) -> Dataset:
    return Dataset(
        [Example(brfkit.read_image(e.image), e.size, e.boxes, e.labels) for e in data], data.labels
    )


def _non_faces(root: Path) -> Dataset:
    """Random patches of the window's size, as the paper took from the web."""
    rng, patches = np.random.default_rng(0), []
    sources = brfkit.read_dataset(negatives=root / "backgrounds/train")
    for example, share in zip(
        sources, np.array_split(range(_NON_FACES), len(sources)), strict=True
    ):
        image = brfkit.read_image(example.image)
        for top, left in rng.integers(np.subtract(example.size, 27), size=(len(share), 2)):
            patches.append(Example(image[top : top + 28, left : left + 28].copy(), (28, 28)))
    return Dataset(patches, [])


def _alarms(detector: brfkit.Detector, data: Dataset, threshold: float | None = None) -> int:
    return sum(len(detector.detect(example.image, threshold)) for example in data)


def _curve(detector: brfkit.Detector, faces: Dataset):
    found = [grown(detector.detect(example.image, 0, 20), _HEAD_OVER_FACE) for example in faces]
    return brfkit.measure(found, faces, {"face": 0}, 0.3).curves["face"]
