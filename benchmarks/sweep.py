"""Every reader, command and runtime on a small input and a large one, on one thread.

Commands run in this process, so their times leave out start-up and compiling.
"""

import io
import tempfile
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import attrs
import numpy as np
import skimage.data
from PIL import Image

import brfkit
from benchmarks.measuring import heading, row, timed
from benchmarks.opencv_peer import stock_file
from brfkit.cli import main
from brfkit.cli.formats import FORMATS
from brfkit.exporters.onnx.exporter import OnnxRunner
from brfkit.inspection.datasets import describe_dataset
from brfkit.model.cascade import Cascade
from brfkit.opencv import CascadeClassifier
from brfkit.testing import generated_scenes
from tests.readers import formats

LABEL = formats.CLASSES[0]
COUNTS = 20, 5000
FRAMES = (120, 160), (2160, 3840)
CLASSES = 1, 80
COPIES = 1, 10
COMMANDS = (
    "inspect coco --threads 1",
    "inspect coco --sheet sheet.png --threads 1",
    "train coco -o trained.brf --threads 1",
    "refine trained.brf coco -o refined.brf --strategy boundary-shift --threads 1",
    "evaluate ../model.brf coco --threads 1",
    "evaluate ../model.brf coco --report report.html --threads 1",
    *(f"detect ../model.brf coco --format {name} --threads 1" for name in FORMATS),
    "detect ../model.brf coco --draw drawn --threads 1",
)

Jobs = dict[str, Callable[[], object]]


def run() -> None:
    detector = brfkit.train(_scenes(20, seed=1), threads=1)
    haar = brfkit.train(_scenes(20, seed=1), "viola-jones", threads=1)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        detector.save("model.brf")
        _table("images", COUNTS, [_on_images(detector, count) for count in COUNTS])
        _table("classes", CLASSES, [_on_classes(count) for count in CLASSES])
        pixels = [height * width for height, width in FRAMES]
        _table("pixels", pixels, [_on_a_frame(detector, size) for size in FRAMES])
        _table("x the model", COPIES, [_on_a_model(detector, haar, count) for count in COPIES])


def _table(unit: str, amounts, jobs: list[Jobs]) -> None:
    heading("Work, ms", *(f"{amount:,} {unit}" for amount in amounts), "Ratio of times")
    small, large = jobs
    for name in small:
        quick, slow = min(timed(small[name])[1] for _ in range(2)), timed(large[name])[1]
        row(name, f"{1000 * quick:,.1f}", f"{1000 * slow:,.1f}", f"{slow / quick:.1f}x")


def _scenes(count: int, seed: int = 0) -> brfkit.Dataset:
    """In the size, and with a class name, that the writers of label files know."""
    scenes = generated_scenes(count, seed, size=(formats.HEIGHT, formats.WIDTH))
    images, boxes = zip(*((scene.image, scene.boxes) for scene in scenes), strict=True)
    return brfkit.Dataset.from_arrays(images, boxes, LABEL)


def _on_images(detector: brfkit.Detector, count: int) -> Jobs:
    folder, scenes = Path(str(count)), _scenes(count)
    labels = {
        f"{index}.png": [(LABEL, *box) for box in scene.boxes.tolist()]
        for index, scene in enumerate(scenes)
    }
    for writer in formats.WRITERS:
        writer(folder / writer.__name__, labels)
    first, *others = (folder / writer.__name__ for writer in formats.WRITERS)
    for name, scene in zip(labels, scenes, strict=True):
        Image.fromarray(scene.image).save(first / name)
        for other in others:
            (other / name).hardlink_to(first / name)
    found = [detector.detect(scene.image, 0, threads=1) for scene in scenes]
    return {
        **{f"Read {each.name}": partial(brfkit.read_dataset, each) for each in (first, *others)},
        **{f"`brfkit {line}`": partial(_command, folder, line) for line in COMMANDS},
        "`train` on arrays": partial(brfkit.train, scenes, threads=1),
        "`evaluate` on arrays": partial(brfkit.evaluate, detector, scenes, threads=1),
        "`measure`": partial(brfkit.measure, found, scenes, detector.thresholds),
    }


def _on_classes(count: int) -> Jobs:
    """The same boxes, with their images dealt among the classes."""
    data = brfkit.Dataset.of(
        attrs.evolve(scene, labels=[str(index % count)] * len(scene.labels))
        for index, scene in enumerate(_scenes(100).examples * 50)
    )
    found = [
        brfkit.Detections(scene.boxes, np.ones(len(scene.boxes)), np.array(scene.labels))
        for scene in data
    ]
    return {
        "Describe 5,000 images": partial(describe_dataset, data, brfkit.load_spec("default")),
        "`measure` them": partial(brfkit.measure, found, data, dict.fromkeys(data.labels, 0.5)),
    }


def _on_a_frame(detector: brfkit.Detector, size: tuple[int, int]) -> Jobs:
    frame = Image.fromarray(skimage.data.astronaut()).resize(size[::-1])
    frame.save(file := f"{size[0]}.jpg")
    brfkit.export(detector, graph := Path("model.onnx"))
    onnx, image = OnnxRunner(graph.read_bytes(), detector.labels), np.array(frame)
    classifier = CascadeClassifier(stock_file("frontalface_alt2"), threads=1)
    line = f"detect model.brf {file} --threads 1"
    return {
        "`Detector.detect`": partial(detector.detect, image, threads=1),
        "`brfkit detect`": partial(_command, Path(), line),
        "`brfkit detect --draw`": partial(_command, Path(), f"{line} --draw drawn"),
        "The ONNX graph": partial(onnx.detect, image),
        "`CascadeClassifier`": partial(classifier.detectMultiScale, image, 1.2),
    }


def _on_a_model(detector: brfkit.Detector, haar: brfkit.Detector, copies: int) -> Jobs:
    """Copies of a class; or, since an OpenCV cascade holds one class, of its stages."""
    views = tuple(attrs.evolve(detector.views[0], label=str(index)) for index in range(copies))
    model = brfkit.Detector.of(views, detector.scan)
    (view,) = haar.views
    stages = Cascade.of(list(view.cascade) * copies)
    cascade = attrs.evolve(haar, views=(attrs.evolve(view, cascade=stages),))
    return {
        "Save": partial(model.save, f"{copies}.brf"),
        "Load": partial(brfkit.load, f"{copies}.brf"),
        "Export to ONNX, and check": partial(brfkit.export, model, f"{copies}.onnx"),
        "Export to OpenCV": partial(brfkit.export, cascade, f"{copies}.xml"),
        "Load from OpenCV": partial(brfkit.load, f"{copies}.xml"),
    }


def _command(folder: Path, line: str) -> None:
    with chdir(folder), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        status = main(line.split())
    if status:
        raise RuntimeError(f"brfkit {line}: {errors.getvalue()}")
