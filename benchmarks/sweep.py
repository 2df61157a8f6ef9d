"""Every command, reader and export on a small job, and on jobs that are large in one way each.

Figures are seconds of processor time on one thread. `python -m benchmarks.sweep PART...` runs only
those of `PARTS`.
"""

import io
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np

import brfkit
from benchmarks.measuring import heading, row
from benchmarks.opencv_peer import stock_file
from benchmarks.sweep_combinations import combinations
from benchmarks.sweep_data import JOBS, Job, write_every_format, write_job
from brfkit.cli import main
from brfkit.cli.formats import ROW_LAYOUTS
from brfkit.datasets.writing import label_formats
from brfkit.exporters.native.running import Library
from brfkit.exporters.onnx.exporter import OnnxRunner
from brfkit.opencv import CascadeClassifier

_DETECT = "detect model.brf photos"
COMMANDS = (
    "train photos -o model.brf",
    "refine model.brf photos --negatives scenery --strategy boundary-shift -o refined.brf",
    "inspect photos",
    "inspect photos --sheet sheet.png",
    "inspect model.brf",
    "evaluate model.brf photos",
    "evaluate model.brf photos --report report.html",
    *(f"{_DETECT} --format {name}" for name in (*ROW_LAYOUTS, "coco", "coco-results")),
    *(f"{_DETECT} --save-labels {name} --label-format {name}" for name in label_formats()),
    f"{_DETECT} --draw drawn",
    "detect model.brf photos.mp4",
    "compare study.toml --out results",
)
EXPORTS = "model.onnx", "model.so --target x86-64-v3", "model.wasm"
START_UPS = (
    "--help",
    "plugins",
    "inspect photos",
    "detect model.brf photos/000.jpg",
    "evaluate model.brf photos",
    "export model.brf -o model.onnx",
    "train photos -o again.brf",
)
_WITHOUT_THREADS = "compare", "export", "plugins", "--help"


def run(parts: Iterable[str] = ()) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_job(Path("small"), JOBS["small"])
        # This also compiles, and imports what the commands need.
        for line in COMMANDS:
            _command(Path("small"), line)
        for name in parts or PARTS:
            PARTS[name]()


def _commands(name: str) -> None:
    job, folder = JOBS[name], Path(f"timed-{name}")
    write_job(folder, job)
    heading("Command", str(job))
    # An export depends on the model, and not on the images.
    exports = EXPORTS if job.classes > 1 or name == "small" else ()
    for line in *COMMANDS, *(f"export model.brf -o {own}" for own in exports):
        row(f"`{line}`", _seconds(partial(_command, folder, line)))


def _readers() -> None:
    counts = JOBS["small"].images, JOBS["many"].images
    heading("Reader", *(f"{count:,} images" for count in counts))
    sets = (write_every_format(Path(f"labels-{count}"), count) for count in counts)
    for folders in zip(*sets, strict=True):
        row(folders[0].name, *(_seconds(partial(brfkit.read_dataset, own)) for own in folders))


def _runtimes() -> None:
    detector = brfkit.load("small/model.brf")
    brfkit.export(detector, graph := Path("model.onnx"))
    brfkit.export(detector, library := Path("model.so").absolute(), target="x86-64-v3")
    classifier = CascadeClassifier(stock_file("frontalface_alt2"), threads=1)
    runtimes: dict[str, Callable[[np.ndarray], object]] = {
        "`Detector.detect`": partial(detector.detect, threads=1),
        "The library, for AVX2": Library(library, detector.labels).detect,
        "The ONNX graph": OnnxRunner(graph.read_bytes(), detector.labels).detect,
        "`CascadeClassifier`, Haar alt2": partial(classifier.detectMultiScale, scaleFactor=1.2),
    }
    frames = [Job(1, JOBS[name].size, 1).scenes().examples[0].image for name in ("small", "4k")]
    heading("One frame", *(f"{frame.shape[1]} x {frame.shape[0]}" for frame in frames))
    for name, detect in runtimes.items():
        detect(frames[0])
        row(name, *(_seconds(partial(detect, frame), digits=4) for frame in frames))


def _start_up() -> None:
    heading("Whole process", "The first time", "Later")
    for number, line in enumerate(START_UPS):
        start = partial(
            subprocess.run,
            [sys.executable, "-m", "brfkit", *_arguments(line)],
            cwd="small",
            env=os.environ | {"NUMBA_CACHE_DIR": str(Path(f"cache-{number}").absolute())},
            check=True,
            capture_output=True,
        )
        row(f"`{line}`", _seconds(start), _seconds(start))


def _arguments(line: str) -> list[str]:
    return line.split() + ([] if line.startswith(_WITHOUT_THREADS) else ["--threads", "1"])


def _command(folder: Path, line: str) -> None:
    """In this process, which leaves out start-up and compiling."""
    with chdir(folder), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        status = main(_arguments(line))
    if status:
        raise RuntimeError(f"brfkit {line}: {errors.getvalue()}")


def _seconds(work: Callable[[], object], digits: int = 2) -> str:
    def used() -> float:
        both = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(own.ru_utime + own.ru_stime for own in both)

    before = used()
    work()
    return f"{used() - before:.{digits}f}"


PARTS: dict[str, Callable[[], None]] = {
    **{name: partial(_commands, name) for name in JOBS},
    "readers": _readers,
    "runtimes": _runtimes,
    "start-up": _start_up,
    "combinations": combinations,
}

if __name__ == "__main__":
    run(sys.argv[1:])
