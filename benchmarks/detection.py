"""Face detection on MIT+CMU: accuracy and speed from the same run, on one thread."""

import tempfile
from functools import partial
from pathlib import Path

import brfkit
from benchmarks import dlib_peer, opencv_peer
from benchmarks.measuring import heading, row, timed
from benchmarks.peer import grown
from benchmarks.tasks import detect_all, tasks
from brfkit.evaluation.timing import timed_detections
from brfkit.exporters.onnx_exporter import OnnxRunner, same_detections
from brfkit.studies import plots
from brfkit.studies.noise import Spread

_REPEATS = 3
_GROWTHS = 1.0, 1.1, 1.2, 1.3, 1.4
"""The peers draw tighter boxes than the labels, so each gets whichever growth suits it best."""


def run(root: Path, lbp: Path, plot: Path | None) -> None:
    task = tasks(root)["faces"]
    (test,), data = task.tests, task.tests[0].read()
    peers = {
        "OpenCV Haar alt2": opencv_peer.stock_faces(opencv_peer.stock_file("frontalface_alt2")),
        "OpenCV Haar default": opencv_peer.stock_faces(
            opencv_peer.stock_file("frontalface_default")
        ),
        "OpenCV LBP": opencv_peer.stock_faces(lbp / "lbpcascade_frontalface.xml"),
        "dlib frontal": dlib_peer.stock_faces(),
    }
    heading("Detector", "AP", "ms an image", "Against alt2", "Note")
    points: list[plots.Point] = []

    def add(name: str, ap: float, seconds: float, note: str) -> None:
        colour = plots.colour(0 if name.startswith("brfkit") else 3)
        points.append(plots.Point(seconds * 1e3, Spread.of([ap]), colour, name))
        row(name, f"{ap:.3f}", f"{seconds * 1e3:.1f}", f"{points[0].x / points[-1].x:.1f}x", note)

    for name, peer in peers.items():
        found, seconds = timed_detections(
            lambda image, p=peer: p.detect(image, test.min_size, None), data, _REPEATS
        )
        ap, growth = max(
            (
                brfkit.measure([grown(f, growth) for f in found], data, {"face": 0}).overall.ap,
                growth,
            )
            for growth in _GROWTHS
        )
        add(name, ap, seconds, f"boxes grown {growth}")

    def report(name, detect, note):
        result, seconds = test.measure(detect, {"face": 0}, _REPEATS)
        add(name, result.ap, seconds, note)

    with tempfile.TemporaryDirectory() as folder:
        for spec in "viola-jones", "fast", "accurate", "default":
            detector, seconds = timed(brfkit.train, task.read(), spec, threads=1)
            detector.save(model := Path(folder, "model.brf"))
            note = f"trained in {seconds:.0f} s; {model.stat().st_size / 1000:.0f} kB"
            report(f"brfkit {spec}", partial(detect_all, detector), note)

        compared = agreeing = 0
        cars = tasks(root)["uiuc"]
        car_model = brfkit.train(cars.read())
        for model, own in [*((car_model, t) for t in cars.tests), (detector, test)]:
            brfkit.export(model, path := Path(folder, "model.onnx"), own.min_size, own.max_size)
            graph = OnnxRunner(path.read_bytes(), model.labels)
            for example in own.read():
                image, compared = brfkit.read_image(example.image), compared + 1
                expected = detect_all(model, image, own.min_size, own.max_size)
                agreeing += same_detections(graph.detect(image, 0), expected)
        note = f"the same detections on {agreeing} of {compared} MIT+CMU and UIUC images"
        report("brfkit default, in onnxruntime", lambda image, *_: graph.detect(image, 0), note)
    if plot:
        plot.write_text(plots.speed_against_accuracy(points[:-1], "AP on MIT+CMU"), "utf-8")
