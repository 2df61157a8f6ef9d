"""Models, data sets and plugins, described as plain values that JSON can hold."""

import inspect
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from brfkit.boxes import sides
from brfkit.contracts import KINDS, Part
from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import reader_for
from brfkit.options import describe
from brfkit.registry import installed
from brfkit.runtime.detector import Detector
from brfkit.runtime.model_file import FORMAT_VERSION, describe_head
from brfkit.spec import TABLES, Spec, presets
from brfkit.training.train import MIN_OBJECTS
from brfkit.training.window_choice import choose_geometry


def is_model(path: Path) -> bool:
    """Whether a path is meant as a model: a file that no reader takes for labels."""
    return path.is_file() and reader_for(path) is None


def describe_model(detector: Detector) -> dict[str, Any]:
    heads = [
        describe_head(head)
        | {"weak_learners": len(head.cascade), "stages": len(head.cascade.stages())}
        for head in detector.heads
    ]
    return {
        "format_version": FORMAT_VERSION,
        "labels": list(detector.labels),
        "heads": heads,
        **detector.record,
    }


def describe_dataset(data: Dataset, spec: Spec) -> dict[str, Any]:
    classes = {}
    for label in data.labels:
        parts = zip(*(example.boxes_of(label) for example in data), strict=True)
        boxes, ignored = map(np.concatenate, parts)
        info: dict[str, Any] = {"objects": len(boxes), "ignored": len(ignored)}
        if len(boxes):
            extent = sides(boxes)
            info["shorter_side"] = np.percentile(extent.min(axis=1), (0, 50, 100)).tolist()
            info["width_to_height"] = np.percentile(np.divide(*extent.T), (0, 50, 100)).tolist()
        if len(boxes) >= MIN_OBJECTS:
            geometry = choose_geometry(data, label, spec)
            info["window"] = attrs.asdict(geometry.frame.window)
            info["min_size"] = geometry.min_size
            info["reachable"] = float(geometry.reaches(boxes).mean())
        classes[label] = info
    return {
        "images": len(data),
        "empty_images": sum(not example.labels for example in data),
        "classes": classes,
        "problems": list(data.problems),
    }


def describe_plugins() -> dict[str, Any]:
    def documented(cls: type) -> dict[str, Any]:
        return {"doc": (inspect.getdoc(cls) or "").partition("\n")[0], "options": describe(cls)}

    parts = [
        {"kind": kind.kind, "name": entry.part.name, "provider": entry.provider}
        | {"version": entry.version}
        | documented(entry.part)
        for kind in KINDS
        for entry in installed().of_kind(kind)
    ]
    settings = [
        {"name": name} | documented(cls)
        for name, cls in TABLES.items()
        if not issubclass(cls, Part)
    ]
    failures = installed().failures
    return {"parts": parts, "settings": settings, "presets": list(presets()), "failures": failures}
