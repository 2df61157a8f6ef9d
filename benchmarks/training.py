"""Accuracy and training time on each task, beside the peers' trainers."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from benchmarks import dlib_peer, opencv_peer
from benchmarks.measuring import heading, isolated, row, spread, timed, timed_training
from benchmarks.tasks import Task, detect_all, tasks

_WITH_DLIB = "uiuc", "caltech", "white-cells"


def run(root: Path, names: Sequence[str] | None, seeds: int, traincascade: Path | None) -> None:
    heading(
        "Test",
        "Trainer",
        "Accuracy",
        "COCO AP",
        "F1 / best F1",
        "Training, s",
        "Against default",
        "Peak MB",
    )
    for name in names or tasks(root):
        task = tasks(root)[name]
        seconds = _brfkit_rows(task, "default", seeds, None)
        if name == "uiuc":
            _brfkit_rows(task, "viola-jones", seeds, seconds)
        if name in _WITH_DLIB:
            runs = {
                f"dlib, C = {c}" + (f", enlarged {crops[0]}" if crops else ""): timed(
                    lambda *settings, t=task: dlib_peer.train(t.read(), *settings), c, *crops
                )
                for c in dlib_peer.C_VALUES
                for crops in (dlib_peer.CROP_SETTINGS if name == "uiuc" else [()])
            }
            _peer_rows(task, runs, seconds)
        if name == "uiuc" and traincascade:
            run = timed(opencv_peer.train, task.read(), traincascade, "HAAR")
            _peer_rows(task, {"traincascade Haar": run}, seconds)


def _brfkit_rows(task: Task, spec: str, seeds: int, baseline: float | None) -> float:
    runs, peak = isolated(timed_training, task.read, spec, seeds)
    seconds = float(np.mean([time for _, time in runs]))
    for test in task.tests:
        results = [
            test.measure(partial(detect_all, detector), detector.thresholds)[0]
            for detector, _ in runs
        ]
        f1, best = (np.mean([getattr(r, name) for r in results]) for name in ("f1", "best_f1"))
        row(
            test.name,
            f"brfkit {spec}",
            spread([getattr(result, test.metric) for result in results]),
            f"{np.mean([result.coco_ap for result in results]):.3f}",
            f"{f1:.3f} / {best:.3f}",
            f"{seconds:.1f}",
            f"{seconds / (baseline or seconds):.1f}x",
            f"{peak:.0f}",
        )
    return seconds


def _peer_rows(task: Task, runs: dict, baseline: float) -> None:
    """For each test, the setting that does best on it; of equals, the quickest to train."""
    for test in task.tests:
        results = {
            name: max(
                (
                    test.measure(way.detect, {peer.label: 0})[0]
                    for way in (peer.variants() if test.min_size else [peer])
                ),
                key=attrgetter(test.metric),
            )
            for name, (peer, _) in runs.items()
        }
        name = max(
            runs, key=lambda name: (round(getattr(results[name], test.metric), 3), -runs[name][1])
        )
        result, seconds = results[name], runs[name][1]
        accuracy = (
            f"{getattr(result, test.metric):.3f}",
            f"{result.coco_ap:.3f}",
            f"- / {result.best_f1:.3f}",
        )
        row(test.name, name, *accuracy, f"{seconds:.1f}", f"{seconds / baseline:.1f}x", "-")
