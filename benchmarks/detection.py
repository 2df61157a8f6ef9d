"""Face detection on MIT+CMU: accuracy and speed from the same run, on one thread."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import brfkit
from benchmarks import dlib_peer, opencv_peer
from benchmarks.measuring import heading, row, timed
from benchmarks.peer import grown
from benchmarks.tasks import Test, detect_all, tasks
from brfkit.evaluation.timing import timed_detections
from brfkit.exporters.onnx.exporter import OnnxRunner
from brfkit.exporters.onnx.file import onnx_model
from brfkit.plugin import same_detections
from brfkit.studies import plots
from brfkit.studies.noise import Spread

_REPEATS, _IMAGES_A_TURN = 3, 5
_GROWTHS = 1.0, 1.1, 1.2, 1.3, 1.4
"""The peers draw tighter boxes than the labels, so each gets whichever growth suits it best."""

type Detect = Callable[..., brfkit.Detections]


def run(root: Path, lbp: Path, plot: Path | None) -> None:
    task, cars = tasks(root)["faces"], tasks(root)["uiuc"]
    (test,), data = task.tests, task.tests[0].read()
    peers = {
        "OpenCV Haar alt2": opencv_peer.stock_faces(opencv_peer.stock_file("frontalface_alt2")),
        "OpenCV Haar default": opencv_peer.stock_faces(
            opencv_peer.stock_file("frontalface_default")
        ),
        "OpenCV LBP": opencv_peer.stock_faces(lbp / "lbpcascade_frontalface.xml"),
        "dlib frontal": dlib_peer.stock_faces(),
    }
    sizes = {"min_size": test.min_size, "max_size": test.max_size}
    detectors = {name: partial(peer.detect, **sizes) for name, peer in peers.items()}
    notes = {}
    with tempfile.TemporaryDirectory() as folder:
        for spec in "viola-jones", "fast", "accurate", "default":
            detector, seconds = timed(brfkit.train, task.read(), spec, threads=1)
            detector.save(model := Path(folder, "model.brf"))
            detectors[name := f"brfkit {spec}"] = partial(detect_all, detector, **sizes)
            notes[name] = f"trained in {seconds:.0f} s; {model.stat().st_size / 1000:.0f} kB"

    car_model = brfkit.train(cars.read())
    agreements = [same for own in cars.tests for same in _agreements(car_model, own)]
    agreements += _agreements(detector, test)
    detectors[name := "brfkit default, in onnxruntime"] = _exported(detector, test)
    notes[name] = (
        f"the same detections on {sum(agreements)} of {len(agreements)} MIT+CMU and UIUC images"
    )

    heading("Detector", "AP", "ms an image", "Against alt2", "Note")
    points: list[plots.Point] = []
    for name, (found, seconds) in _in_turns(detectors, data).items():
        ap, growth = max(
            (brfkit.measure([grown(f, by) for f in found], data, {"face": 0}).overall.ap, by)
            for by in (_GROWTHS if name in peers else [1])
        )
        colour = plots.colour(3 if name in peers else 0)
        points.append(plots.Point(seconds * 1e3, Spread.of([ap]), colour, name))
        speed = f"{seconds * 1e3:.1f}", f"{points[0].x / points[-1].x:.1f}x"
        row(name, f"{ap:.3f}", *speed, notes.get(name, f"boxes grown {growth}"))
    if plot:
        plot.write_text(plots.speed_against_accuracy(points[:-1], "AP on MIT+CMU"), "utf-8")


def _in_turns(detectors: dict[str, Detect], data: brfkit.Dataset) -> dict[str, tuple[list, float]]:
    """As `timed_detections` for each. They take turns, so a slow spell of the machine hits all."""
    results = dict.fromkeys(detectors, ([], 0.0))
    for start in range(0, len(data), _IMAGES_A_TURN):
        some = brfkit.Dataset(data.examples[start : start + _IMAGES_A_TURN], data.labels)
        for name, (found, seconds) in results.items():
            more, each = timed_detections(detectors[name], some, _REPEATS)
            results[name] = found + more, seconds + each * len(some) / len(data)
    return results


def _exported(detector: brfkit.Detector, test: Test) -> Detect:
    content = onnx_model(detector, test.min_size, test.max_size)
    return partial(OnnxRunner(content, detector.labels).detect, threshold=0)


def _agreements(detector: brfkit.Detector, test: Test) -> list[bool]:
    """For each image, whether the exported graph gives the model's own detections."""
    graph, sizes = _exported(detector, test), (test.min_size, test.max_size)
    images = (brfkit.read_image(example.image) for example in test.read())
    return [same_detections(graph(image), detect_all(detector, image, *sizes)) for image in images]
