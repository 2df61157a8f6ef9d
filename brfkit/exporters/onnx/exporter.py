"""The ONNX exporter, and running what it writes."""

from collections.abc import Sequence
from importlib.util import find_spec

import attrs
import numpy as np

from brfkit.exporters.onnx.file import onnx_model
from brfkit.exporters.onnx.trials import lenient_copy, trial_photograph
from brfkit.plugin import Bytes, Detections, Detector, Exporter, PluginError, same_detections


@attrs.frozen
class Onnx(Exporter):
    """One graph from a uint8 image of any size to final boxes, scores and labels."""

    name = "onnx"
    suffix = ".onnx"

    def export(self, detector: Detector, min_size: float | None, max_size: float | None) -> bytes:
        return onnx_model(detector, min_size, max_size)

    def recognises(self, content: bytes) -> bool:
        # The IR version takes two bytes, and is followed by the producer's name.
        return content[2:10] == b"\x12\x06brfkit"

    def check(
        self, content: bytes, detector: Detector, min_size: float | None, max_size: float | None
    ) -> str:
        if find_spec("onnxruntime") is None:
            return "It was not checked, because onnxruntime is not installed."
        # A photograph of something else may give no boxes to compare, so the check is also made
        # on a copy of the model that rejects far less.
        compared, sizes = 0, (min_size, max_size)
        lenient = lenient_copy(detector, *sizes)
        for model, graph in (detector, content), (lenient, self.export(lenient, *sizes)):
            image = trial_photograph(model, *sizes)
            expected = model.detect(image, 0, *sizes)
            # Optimising is most of a session's cost, and the copy need not bear it again.
            runner = OnnxRunner(graph, model.labels, is_optimised=model is detector)
            if not same_detections(runner.detect(image, 0), expected):
                raise PluginError(
                    "The exported graph does not give the model's own detections. The feature's "
                    "`onnx_planes` must equal its `planes` exactly."
                )
            compared += len(expected)
        if not compared:
            return (
                "It runs in onnxruntime, but its boxes were not checked: at these sizes the model "
                "finds nothing in the test photograph."
            )
        return f"Checked in onnxruntime on a photograph: the same {compared} detections as brfkit."


class OnnxRunner:
    """An exported graph in onnxruntime, on one thread."""

    def __init__(self, content: bytes, labels: Sequence[str], is_optimised: bool = True) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        if not is_optimised:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._labels = np.array(labels)

    def detect(self, image: Bytes, threshold: float | None = None) -> Detections:
        inputs = {"image": image.reshape(*image.shape[:2], -1)}
        if threshold is not None:
            inputs["threshold"] = np.array(threshold, np.float32)
        boxes, scores, class_ids, *oriented = self._session.run(None, inputs)
        return Detections(boxes, scores, self._labels[class_ids], class_ids, *oriented)
