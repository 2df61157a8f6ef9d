"""Native libraries and WebAssembly: speed against brfkit and OpenCV, size, and agreement."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

import brfkit
from benchmarks import opencv_peer
from benchmarks.measuring import heading, row
from benchmarks.tasks import detect_all, tasks
from brfkit.exporters.native.interface import BOX
from brfkit.exporters.native.running import Library, detect_in_node
from brfkit.exporters.native.targets import choose_target
from brfkit.plugin import same_detections
from brfkit.support.arrays import Bytes

_TURNS = 3
_LEVELS = "x86-64-vbmi", "x86-64-v3", "x86-64-v2", "x86-64-v1"

_NODE_TIMER = """
import {readFileSync} from 'node:fs';
import {createInterface} from 'node:readline';
const detector = await (await import(process.argv[1])).load();
for await (const line of createInterface({input: process.stdin})) {
  const [file, height, width] = JSON.parse(line);
  const data = readFileSync(file), start = process.cpuUsage();
  detector.detect({data, width, height}, 0);
  const {user, system} = process.cpuUsage(start);
  console.log((user + system) / 1e6);
}
"""

type Timer = Callable[[Bytes], float]
"""The processor seconds that one image takes."""


def run(root: Path, sets: Sequence[str]) -> None:
    task = tasks(root)["faces"]
    (test,) = task.tests
    images = [brfkit.read_image(example.image) for example in test.read()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _faces(brfkit.train(task.read()), images, test.min_size, folder)
        _workspace(brfkit.train(task.read(), "fast"), folder)
        heading("Set", "Library against brfkit", "WebAssembly against brfkit", "Same detections")
        for data in (root / "wide" / own for own in sets):
            tests = brfkit.read_dataset(data, "test")
            images = [brfkit.read_image(example.image) for example in tests]
            _varied(data.name, brfkit.train(brfkit.read_dataset(data, "train")), images, folder)


def _faces(detector: brfkit.Detector, images: list[Bytes], min_size: float, folder: Path) -> None:
    alt2 = opencv_peer.stock_faces(opencv_peer.stock_file("frontalface_alt2"))
    levels = [name for name in _LEVELS if choose_target(".so", name).runs_here]
    files = {"default library": _exported(detector, folder / "default.so", min_size)}
    files |= {own: _exported(detector, folder / f"{own}.so", min_size, own) for own in levels}
    files["WebAssembly in Node"] = _exported(detector, folder / "face.wasm", min_size)
    seconds = times(
        {
            "OpenCV Haar alt2": timer(partial(alt2.detect, min_size=min_size, max_size=None)),
            "brfkit": timer(partial(detect_all, detector, min_size=min_size, max_size=None)),
        },
        files,
        images,
    )
    heading("Runtime", "ms an image", "Against brfkit", "Against alt2", "kB", "Same detections")
    for name, own in seconds.items():
        ratios = (f"{seconds[other] / own:.2f}x" for other in ("brfkit", "OpenCV Haar alt2"))
        size = agreement = ""
        if path := files.get(name):
            size = f"{path.stat().st_size / 1000:.0f}"
            agreement = f"{agreements(detector, path, images, min_size)} of {len(images)} images"
        row(name, f"{own * 1e3:.1f}", *ratios, size, agreement)


def _workspace(detector: brfkit.Detector, folder: Path) -> None:
    library = Library(_exported(detector, folder / "fast.so"), detector.labels)
    heading("Frame", "Workspace of the `fast` face model, kB")
    for height, width in (120, 160), (480, 640), (1080, 1920):
        row(f"{width} x {height}", f"{library.workspace(height, width) / 1000:.0f}")


def _varied(name: str, detector: brfkit.Detector, images: list[Bytes], folder: Path) -> None:
    files = {end: _exported(detector, folder / f"{name}{end}") for end in (".so", ".wasm")}
    own = timer(partial(detect_all, detector, min_size=None, max_size=None))
    seconds = times({"brfkit": own}, files, images)
    same = min(agreements(detector, path, images) for path in files.values())
    ratios = (f"{seconds['brfkit'] / seconds[end]:.2f}x" for end in files)
    row(name, *ratios, f"{same} of {len(images)} images")


def _exported(
    detector: brfkit.Detector, path: Path, min_size: float | None = None, target: str | None = None
) -> Path:
    brfkit.export(detector, path, min_size, target=target)
    return path


def agreements(
    detector: brfkit.Detector, path: Path, images: Sequence[Bytes], min_size: float | None = None
) -> int:
    """The images on which an export gives the model's own detections."""
    if path.suffix == ".wasm":
        found = detect_in_node(path.with_suffix(".mjs"), images, 0)
    else:
        found = list(map(partial(Library(path, detector.labels).detect, threshold=0), images))
    expected = (detect_all(detector, image, min_size, None) for image in images)
    return sum(map(same_detections, found, expected, strict=True))


def times(
    timers: dict[str, Timer], files: dict[str, Path], images: Sequence[Bytes]
) -> dict[str, float]:
    """The mean over images of each runtime's best turn. Turns spread a slow spell over them all."""
    (wasm,) = (path for path in files.values() if path.suffix == ".wasm")
    with _node_timer(wasm) as in_node:
        timers = timers | {
            name: in_node if path == wasm else _library_timer(path, images)
            for name, path in files.items()
        }
        turns = [
            [[own(image) for own in timers.values()] for image in images] for _ in range(_TURNS)
        ]
    return dict(zip(timers, np.min(turns, axis=0).mean(axis=0), strict=True))


def timer(detect: Callable[[Bytes], object]) -> Timer:
    def seconds(image: Bytes) -> float:
        start = time.process_time()
        detect(image)
        return time.process_time() - start

    return seconds


def _library_timer(path: Path, images: Sequence[Bytes]) -> Timer:
    """As a C program calls it: with the least workspace, which it keeps from image to image."""
    library, boxes = Library(path, []), np.empty(10_000, BOX)
    sizes = {own.shape: library.workspace(*own.shape[:2]) for own in images}
    memory = np.empty(max(sizes.values()), np.uint8)

    def detect(image: Bytes) -> None:
        height, width, channels = np.atleast_3d(image).shape
        picture = image.ctypes.data, height, width, width * channels, channels
        buffers = memory.ctypes.data, sizes[image.shape], boxes.ctypes.data, len(boxes)
        if (count := library.run(*picture, 0, *buffers)) < 0:
            raise RuntimeError(f"{path.name} failed with error {count}")

    return timer(detect)


@contextmanager
def _node_timer(wasm: Path) -> Iterator[Timer]:
    module, pixels = wasm.with_suffix(".mjs").as_uri(), wasm.with_suffix(".pixels")
    command = "node", "--input-type=module", "--eval", _NODE_TIMER, module
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as node:

        def seconds(image: Bytes) -> float:
            pixels.write_bytes(image.tobytes())
            print(json.dumps([str(pixels), *image.shape[:2]]), file=node.stdin, flush=True)
            return float(node.stdout.readline())

        yield seconds
