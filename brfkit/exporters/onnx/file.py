"""A whole detector as an ONNX model: the pipeline's steps in order, and the file's ports."""

import attrs
import numpy as np

from brfkit.exporters.onnx.looks import verify
from brfkit.exporters.onnx.oriented import corners_and_angles
from brfkit.exporters.onnx.pyramid import octaves_of, pixels_of
from brfkit.exporters.onnx.scoring import final_detections
from brfkit.exporters.onnx.search import search
from brfkit.plugin import Detector, Graph, Tensor, onnx_file


def onnx_model(detector: Detector, min_size: float | None, max_size: float | None) -> bytes:
    graph, verification = Graph(), detector.verification
    image, threshold = graph.input("image", np.uint8), graph.input("threshold", np.float32, -1)

    pixels = pixels_of(image, detector.channels)
    candidates = search(pixels, detector, min_size, max_size)
    if verification:
        candidates = verify(candidates, verification, octaves_of(pixels, detector.channels))
    found = final_detections(candidates, detector, threshold.cast(np.float64))

    outputs: dict[str, tuple[Tensor, list[str | int]]] = {
        "boxes": (found.boxes.cast(np.float32), ["count", 4]),
        "scores": (found.scores.cast(np.float32), ["count"]),
        "labels": (found.labels, ["count"]),
    }
    if verification and found.oriented:
        corners, angles = corners_and_angles(found.oriented, verification.orientation == "heading")
        outputs |= {"corners": (corners, ["count", 4, 2]), "angles": (angles, ["count"])}
    metadata = {
        "labels": detector.labels,
        "thresholds": detector.thresholds,
        "spec": detector.record.get("spec"),
        "min_size": min_size,
        "max_size": max_size,
        "tones": attrs.asdict(detector.tones) if detector.tones else None,
    }
    inputs = {image: ["height", "width", "channels"], threshold: []}
    return onnx_file(graph, inputs, outputs, metadata)
