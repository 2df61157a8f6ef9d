"""Label Studio's own JSON, in full or as JSON-MIN."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    FilePerSplit,
    Label,
    class_name,
    expecting,
    is_image_name,
    number,
    read_json,
)
from brfkit.readers.signatures import json_head

_FIELD = re.compile(r'"(original_width|was_cancelled|file_upload|annotation_id)"\s*:')
_TASK = re.compile(r'"(annotations|completions|annotation_id)"\s*:')


class _Annotation(NamedTuple):
    """One person's work on one image. A region's coordinates are percentages of the image.

    rank: whether it is marked as ground truth, and when it was last changed. The highest is used.
    """

    rank: tuple[bool, str]
    place: str
    regions: list[dict[str, Any]]


@attrs.frozen
class LabelStudio(FilePerSplit):
    """Label Studio JSON or JSON-MIN. Predictions, drafts and skipped tasks are not labels."""

    name = "label-studio"
    suffixes = (".json",)

    def fits(self, file: Path) -> bool:
        start = json_head(file, "[")
        return bool(_FIELD.search(start) and _TASK.search(start))

    def collect(self, file: Path, collector: Collector) -> None:
        images: dict[str, list[_Annotation]] = defaultdict(list)
        places: dict[str, str] = {}
        for index, task in enumerate(read_json(file)):
            place = f"{file}: [{index}]"
            with expecting("a task with an image and its annotations", place):
                name = _image_name(task.get("data", task), place)
                images[name] += _annotations(task, place)
            places.setdefault(name, place)
        for name, annotations in images.items():
            if not annotations:
                collector.add_unlabelled(name, places[name])
                continue
            _, place, regions = max(annotations, key=lambda annotation: annotation.rank)
            if len(annotations) > 1:
                collector.problems.append(
                    f"{place}: {name!r} has {len(annotations)} annotations. The one marked as "
                    "ground truth is used, or else the latest."
                )
            with expecting("regions as Label Studio writes them", place):
                _add(name, regions, place, collector)


def _image_name(data: dict[str, Any], place: str) -> str:
    """The project's settings choose the key, and the value is an address on the server."""
    for value in data.get("image"), *data.values():
        if isinstance(value, str):
            path, _, query = value.partition("?")
            # Files on the server's own disk are /data/local-files/?d=PATH.
            name = parse_qs(query.replace("+", "%2B")).get("d", [unquote(path)])[0]
            if is_image_name(name):
                return name
    raise DataError(f"{place}: the task names no image file.")


def _annotations(task: dict[str, Any], place: str) -> list[_Annotation]:
    if "data" not in task:
        # JSON-MIN has an entry for each annotation, with its regions under keys that users name.
        lists = [value for value in task.values() if isinstance(value, list)]
        regions = [each for value in lists for each in value if isinstance(each, dict)]
        return [_Annotation(_rank(task), place, regions)] if task.get("annotation_id") else []
    return [
        _Annotation(_rank(each), f"{place}, annotation {index}", _regions(each["result"] or []))
        for index, each in enumerate(task.get("annotations") or task.get("completions") or [], 1)
        if not (each.get("was_cancelled") or each.get("skipped"))
    ]


def _rank(annotation: dict[str, Any]) -> tuple[bool, str]:
    return bool(annotation.get("ground_truth")), str(annotation.get("updated_at") or "")


def _regions(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A region's shape and its class may come in separate results with one id."""
    regions: dict[object, dict[str, Any]] = defaultdict(dict)
    for index, result in enumerate(results):
        regions[result.get("id", index)] |= result | result.get("value", {})
    return list(regions.values())


def _add(name: str, regions: list[dict[str, Any]], place: str, collector: Collector) -> None:
    if any("rle" in region or "imageDataURL" in region for region in regions):
        collector.problems.append(f"{place}: brush strokes give no box. The image is left out.")
        return
    shapes = [region for region in regions if "x" in region or "points" in region]
    declared = [shapes[0].get(f"original_{side}") for side in ("width", "height")] if shapes else []
    if image := collector.locate(name, place, *declared):
        labels = [
            _label(class_, shape, image.size, f"{place}, region {index}")
            for index, shape in enumerate(shapes, 1)
            for class_ in _classes(shape, f"{place}, region {index}")
        ]
        collector.add(image, labels)


def _classes(region: dict[str, Any], place: str) -> list[str]:
    lists = [names for key, names in region.items() if key.endswith("labels") and names]
    return [class_name(name, place) for names in lists for name in names] or [""]


def _label(name: str, region: dict[str, Any], size: tuple[int, int], place: str) -> Label:
    def pixels(across: Any, down: Any) -> tuple[float, float]:
        return number(across, place) * size[1] / 100, number(down, place) * size[0] / 100

    if "points" in region:
        outline = [value for point in region["points"] for value in pixels(*point)]
        return Label.polygon(name, outline, place)
    x, y = pixels(region["x"], region["y"])
    degrees = number(region.get("rotation") or 0, f"{place}, rotation")
    if "radiusX" in region:
        across, down = pixels(region["radiusX"], region["radiusY"])
        return Label.from_centre(name, (x, y, 2 * across, 2 * down), place).ellipse(degrees)
    if "height" not in region:
        return Label(name, (x, y, x, y), place).not_an_outline("key point")
    width, height = pixels(region["width"], region["height"])
    return Label.from_corner(name, (x, y, width, height), place).rotated(degrees, pivot=(x, y))
