"""OpenCV's cascades: the stock face models, and opencv_traincascade."""

import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import attrs
import cv2
import numpy as np

import brfkit
from benchmarks.peer import Peer, ranked
from brfkit.support.arrays import Array

cv2.setNumThreads(1)

_TRAINED_WINDOW = 40, 16


@attrs.frozen
class OpenCvCascade(Peer):
    """A detection's score is its number of neighbours."""

    cascade: Any
    label: str
    scale_step: float
    inner_share: float = 1.0

    def detect(
        self, image: Array, min_size: float | None, max_size: float | None
    ) -> brfkit.Detections:
        grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        window = np.array(self.cascade.getOriginalWindowSize())
        least, most = (
            tuple(np.round(window * size / window.min()).astype(int).tolist())
            for size in ((min_size or 0) * self.inner_share, (max_size or 0) / self.inner_share)
        )
        found, neighbours = self.cascade.detectMultiScale2(grey, self.scale_step, 1, 0, least, most)
        boxes = np.reshape(found, (-1, 4)).astype(float)
        boxes[:, 2:] += boxes[:, :2]
        return ranked(boxes, neighbours, self.label)


def stock_faces(file: Path) -> OpenCvCascade:
    return OpenCvCascade(cv2.CascadeClassifier(str(file)), "face", 1.2)


def stock_file(name: str) -> Path:
    return Path(cv2.data.haarcascades, f"haarcascade_{name}.xml")


def train(data: brfkit.Dataset, program: Path, feature: str) -> OpenCvCascade:
    """Train on crops and negatives of UIUC's shape, on one thread."""
    crops = [brfkit.read_image(example.image) for example in data if example.is_crop]
    windows = [cv2.resize(crop, _TRAINED_WINDOW, interpolation=cv2.INTER_AREA) for crop in crops]
    windows += [window[:, ::-1] for window in windows]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        header = struct.pack("<iihh", len(windows), windows[0].size, 0, 0)
        records = (b"\0" + window.astype("<i2").tobytes() for window in windows)
        (folder / "objects.vec").write_bytes(header + b"".join(records))
        negatives = (str(Path(example.name).resolve()) for example in data if not example.is_crop)
        (folder / "bg.txt").write_text("\n".join(negatives) + "\n")
        options = {
            "data": ".",
            "vec": "objects.vec",
            "bg": "bg.txt",
            "numPos": int(0.8 * len(windows)),
            "numNeg": 1000,
            "w": _TRAINED_WINDOW[0],
            "h": _TRAINED_WINDOW[1],
            "featureType": feature,
            "numThreads": 1,
            "precalcValBufSize": 4096,
            "precalcIdxBufSize": 4096,
            "numStages": 10,
        }
        arguments = [text for key, value in options.items() for text in (f"-{key}", str(value))]
        subprocess.run([program, *arguments], cwd=folder, check=True, capture_output=True)
        cascade = cv2.CascadeClassifier(str(folder / "cascade.xml"))
    # Its grouping needs several hits on an object, so it scans a little beyond the sizes given.
    return OpenCvCascade(cascade, data.labels[0], 1.05, inner_share=0.85)
