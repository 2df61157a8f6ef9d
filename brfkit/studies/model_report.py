"""The report on one model."""

from pathlib import Path

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike
from brfkit.evaluation.evaluate import Evaluation, names_in_data
from brfkit.files import check_writable, write_atomically
from brfkit.options import build
from brfkit.progress import Progress
from brfkit.runtime.detector import Detector
from brfkit.studies import plots
from brfkit.studies.measuring import Protocol, measure_detector, sampled_curves
from brfkit.studies.mistakes import mistakes
from brfkit.studies.pages import render
from brfkit.studies.tables import TestTable

_GALLERY_SIZE = 18


def write_report(
    detector: Detector,
    data: Dataset,
    path: PathLike,
    iou: float = 0.5,
    *,
    min_size: float | None = None,
    max_size: float | None = None,
    title: str = "Evaluation",
    progress: Progress | None = None,
) -> Evaluation:
    """Give what `evaluate` gives, and write it as an HTML page that holds parts of the images."""
    protocol = Protocol(min_size, max_size, iou=build(TestTable, {"iou": iou}, "evaluate").iou)
    check_writable(Path(path))
    thresholds, names = detector.thresholds, names_in_data(detector.labels, data)
    (progress or Progress()).update("Evaluating", 0, 1)
    measured = measure_detector(detector, data, protocol, thresholds, names)
    known = [(label, curve) for label, curve in measured.evaluation.curves.items() if curve.objects]
    series = [
        plots.Series(label, plots.colour(index), [sampled_curves([curve], len(data))])
        for index, (label, curve) in enumerate(known)
    ]
    alarms, misses = mistakes(measured.found, data, protocol, thresholds, names)
    page = render(
        "model.html",
        title=title,
        protocol=str(protocol),
        measured=measured,
        thresholds=thresholds,
        spec=detector.record.get("spec"),
        plots=plots.curves(series),
        alarms=alarms,
        misses=misses,
        shown=_GALLERY_SIZE,
    )
    write_atomically(Path(path), page)
    return measured.evaluation
