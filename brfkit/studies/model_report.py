"""The report on one model."""

import math
from pathlib import Path

import attrs

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike
from brfkit.evaluation.evaluate import Evaluation, examine
from brfkit.runtime.detector import Detector
from brfkit.studies import plots
from brfkit.studies.measuring import Protocol, sampled_curves, timed_scans
from brfkit.studies.mistakes import mistakes
from brfkit.studies.pages import render
from brfkit.support.files import check_writable, write_atomically
from brfkit.support.ownership import OutputKind
from brfkit.support.progress import Progress

_GALLERY_SIZE = 18
_TIMED_IMAGES = 10

MODEL_REPORT = OutputKind.starting(
    "report", rb"<!doctype html>\n.*<h2>Worst false alarms</h2>.*<footer>Made with brfkit "
)


def write_report(
    detector: Detector,
    data: Dataset,
    path: PathLike,
    iou: float = 0.5,
    *,
    min_size: float | None = None,
    max_size: float | None = None,
    title: str = "Evaluation",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Give what `evaluate` gives, and write it as an HTML page that holds parts of the images."""
    check_writable(Path(path))
    evaluation, found, thresholds, names = examine(
        detector, data, iou, min_size, max_size, threads, progress
    )
    protocol = Protocol(min_size, max_size, iou=iou)
    timed = attrs.evolve(data, examples=data.examples[:: math.ceil(len(data) / _TIMED_IMAGES)])
    _, scan_ms, lookups = timed_scans(detector, timed, protocol)
    known = [(label, curve) for label, curve in evaluation.curves.items() if curve.objects]
    series = [
        plots.Series(label, plots.colour(index), [sampled_curves([curve], len(data))])
        for index, (label, curve) in enumerate(known)
    ]
    alarms, misses = mistakes(found, data, protocol, thresholds, names)
    page = render(
        "model.html",
        title=title,
        protocol=str(protocol),
        evaluation=evaluation,
        timed_images=len(timed),
        scan_ms=scan_ms,
        lookups=lookups,
        thresholds=thresholds,
        spec=detector.record.get("spec"),
        plots=plots.curves(series),
        alarms=alarms,
        misses=misses,
        shown=_GALLERY_SIZE,
    )
    write_atomically(Path(path), page)
    return evaluation
