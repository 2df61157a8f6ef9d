"""Running an export from Python: a shared library in this process, and WebAssembly in Node."""

import ctypes
import json
import subprocess
from collections.abc import Sequence
from ctypes import c_float, c_int32, c_size_t, c_void_p
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from brfkit.exporters.native.interface import BOX, TOO_MANY_CANDIDATES, function_names, prefix_of
from brfkit.plugin import Array, Bytes, Detections, ModelError

_NODE_SCRIPT = """
import {readFileSync} from 'node:fs';
const [module, pixelFile, shapes, threshold] = JSON.parse(readFileSync(0));
const detector = await (await import(module)).load();
let pixels = readFileSync(pixelFile);
console.log(JSON.stringify(shapes.map(([height, width, channels = 1]) => {
  const data = pixels.subarray(0, height * width * channels);
  pixels = pixels.subarray(data.length);
  return detector.detect({data, width, height}, threshold);
})));
"""


class Library:
    """An exported shared library. `workspace` and `run` are its two C functions."""

    def __init__(self, path: Path, labels: Sequence[str]) -> None:
        library, self._labels = ctypes.CDLL(str(path.absolute())), labels
        self.workspace, self.run = (library[name] for name in function_names(prefix_of(path.stem)))
        self.workspace.restype, self.workspace.argtypes = c_size_t, [c_int32] * 2
        image: list[Any] = [c_void_p, *[c_int32] * 4]
        self.run.restype = c_int32
        self.run.argtypes = [*image, c_float, c_void_p, c_size_t, c_void_p, c_int32]

    def detect(self, image: Bytes, threshold: float = -1) -> Detections:
        """In a uint8 array, H x W or H x W x channels. The workspace grows until it suffices."""
        pixels = np.ascontiguousarray(np.atleast_3d(image))
        height, width, channels = pixels.shape
        size, count = self.workspace(height, width), TOO_MANY_CANDIDATES
        while count == TOO_MANY_CANDIDATES:
            # A candidate takes more room than a box, so there can be no more boxes than this.
            memory, boxes = np.empty(size, np.uint8), np.empty(size // BOX.itemsize, BOX)
            picture = pixels.ctypes.data, height, width, width * channels, channels
            buffers = memory.ctypes.data, size, boxes.ctypes.data, len(boxes)
            count, size = self.run(*picture, threshold, *buffers), 2 * size
        if count < 0:
            raise ModelError(f"The library failed with error {count}.")
        return detections_of(boxes[:count], self._labels)


def detections_of(boxes: Array, labels: Sequence[str]) -> Detections:
    """From BOX records."""
    edges = np.column_stack([boxes[edge] for edge in ("x1", "y1", "x2", "y2")]).astype(float)
    corners, class_ids = boxes["corners"].reshape(-1, 4, 2).astype(float), boxes["label"].copy()
    names = np.array(labels)[class_ids]
    return Detections(edges, boxes["score"].astype(float), names, class_ids, corners)


def detect_in_node(
    module: Path, images: Sequence[Bytes], threshold: float = -1
) -> list[Detections]:
    """What the .mjs file `module` finds in each image."""
    with TemporaryDirectory() as folder:
        (pixels := Path(folder, "pixels")).write_bytes(b"".join(own.tobytes() for own in images))
        job = module.absolute().as_uri(), str(pixels), [own.shape for own in images], threshold
        result = subprocess.run(
            ["node", "--input-type=module", "--eval", _NODE_SCRIPT],
            input=json.dumps(job).encode(),
            capture_output=True,
        )
    if result.returncode:
        raise ModelError(f"Node could not run it:\n{result.stderr.decode(errors='replace')}")
    return [
        Detections(
            np.reshape([own["box"] for own in found], (-1, 4)),
            np.array([own["score"] for own in found], float),
            np.array([own["label"] for own in found], str),
            corners=np.reshape([own["corners"] for own in found], (-1, 4, 2)),
        )
        for found in json.loads(result.stdout)
    ]
