"""What a data set holds, and what training would make of it."""

from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import Dataset, Example
from brfkit.errors import DataError
from brfkit.media.images import read_image
from brfkit.support.arrays import Floats
from brfkit.support.boxes import sides
from brfkit.support.parallel import ordered_map, thread_count
from brfkit.support.progress import Progress
from brfkit.training.geometry import Geometry, learnt_by
from brfkit.training.shapes import REACH
from brfkit.training.spec import Spec
from brfkit.training.window_choice import choose_geometries


def decodable(data: Dataset, threads: int | None, progress: Progress) -> Dataset:
    """The data without the images that cannot be decoded, which are added to its `problems`."""

    def damage(example: Example) -> str:
        try:
            read_image(example.image)
        except DataError as error:
            return str(error)
        return ""

    checks = ordered_map(damage, data, thread_count(threads))
    faults = list(progress.track(checks, "Decoding", len(data)))
    sound = [example for example, fault in zip(data, faults, strict=True) if not fault]
    if not sound:
        raise DataError(f"None of the {len(data)} images can be decoded. {faults[0]}")
    return attrs.evolve(data, examples=sound, problems=[*data.problems, *filter(None, faults)])


def describe_dataset(data: Dataset, spec: Spec) -> dict[str, Any]:
    classes = {}
    for label in data.labels:
        parts = [example.boxes_of(label) for example in data if label in example.labels]
        boxes, ignored = (
            np.vstack([np.empty((0, 4)), *(part[i] for part in parts)]) for i in (0, 1)
        )
        info: dict[str, Any] = {"objects": len(boxes), "ignored": len(ignored)}
        if len(boxes):
            extent = sides(boxes)
            info["shorter_side"] = np.percentile(extent.min(axis=1), (0, 50, 100)).tolist()
            info["width_to_height"] = np.percentile(np.divide(*extent.T), (0, 50, 100)).tolist()
            info |= _describe_views(choose_geometries(data, [label], spec), boxes)
        classes[label] = info
    return {
        "images": len(data),
        "empty_images": sum(not example.labels for example in data),
        "classes": classes,
        "problems": list(data.problems),
    }


def _describe_views(geometries: list[Geometry], boxes: Floats) -> dict[str, Any]:
    """`window` is the commonest view's. A box is reachable if a view could match it at IoU 0.5."""
    learnt = learnt_by(geometries, boxes)
    views = [
        {
            "window": attrs.asdict(geometry.frame.window),
            "min_size": geometry.min_size,
            "objects": int(own.sum()),
        }
        for geometry, own in zip(geometries, learnt, strict=True)
    ]
    well_shaped = [geometry.mismatches(boxes) < REACH for geometry in geometries]
    return {
        "views": views,
        "window": views[0]["window"],
        "min_size": min(geometry.min_size for geometry in geometries),
        "reachable": float((learnt & well_shaped).any(axis=0).mean()),
    }
