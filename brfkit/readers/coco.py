"""COCO JSON."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.documents import expecting, read_json
from brfkit.datasets.file_readers import FilePerSplit
from brfkit.datasets.labels import class_name
from brfkit.datasets.layout import label_files
from brfkit.datasets.signatures import json_object_head
from brfkit.plugin import Collector, DataError, Label, is_true, number
from brfkit.support.files import read_bytes
from brfkit.support.outlines import convex_hull

_LIST_OF_ENTRIES = re.compile(r'"(images|annotations|categories)"\s*:\s*\[\s*\{')
_FIELD = re.compile(r'"(file_name|category_id|image_id|supercategory)"\s*:')


@attrs.frozen
class Coco(FilePerSplit):
    """COCO JSON, with images beside it or in a nearby folder. Crowds are ignore regions."""

    name = "coco"
    suffixes = (".json",)

    def fits(self, file: Path) -> bool:
        start = json_object_head(file)
        return bool(_LIST_OF_ENTRIES.search(start) and _FIELD.search(start))

    def recognises(self, path: Path) -> bool:
        return bool(self.files(path))

    def files(self, path: Path) -> list[Path]:
        if path.is_file():
            return super().files(path)
        files = label_files(path, self.suffixes, lambda file: self.fits(file) and not _scored(file))
        # COCO itself keeps captions and key points beside the boxes.
        others = ("captions_", "person_keypoints_", "stuff_", "panoptic_", "image_info_")
        return [file for file in files if not file.name.startswith(others)] or files

    def collect(self, file: Path, collector: Collector) -> None:
        content = read_json(file)
        images, categories = (_by_id(content, key, file) for key in ("images", "categories"))
        labels = defaultdict(list)
        for place, entry in _entries(content, "annotations", file):
            with expecting("an annotation with image_id, category_id and bbox", place):
                image_id = _key(entry["image_id"])
                labels[image_id].append(_label(entry, categories, place))
            if image_id not in images:
                collector.problems.append(
                    f"{place}: no image has the id {image_id}. It is left out."
                )
        for image_id, (place, image) in images.items():
            with expecting("an image with id and file_name", place):
                name, size = image["file_name"].strip(), (image.get("width"), image.get("height"))
            collector.add(collector.locate(name, place, *size), labels[image_id])


def _scored(file: Path) -> bool:
    """Scores mark detections, which are often saved beside the labels."""
    try:
        with expecting("COCO labels", file):
            # The first score may follow a long list of images. Searching is cheaper than parsing.
            entries = read_json(file)["annotations"] if b'"score"' in read_bytes(file) else []
            return bool(entries) and all("score" in entry for entry in entries)
    except DataError:
        return False


def _entries(content: Any, key: str, file: Path) -> list[tuple[str, Any]]:
    if not isinstance(content.get(key), list):
        raise DataError(f"{file} has no list of {key!r}, which COCO labels need.")
    return [(f"{file}: {key}[{index}]", entry) for index, entry in enumerate(content[key])]


def _key(written: Any) -> str:
    """Ids are opaque, and some tools write 2 in one place and "2" or 2.0 in another."""
    return str(written).removesuffix(".0")


def _by_id(content: Any, key: str, file: Path) -> dict[str, tuple[str, Any]]:
    found: dict[str, tuple[str, Any]] = {}
    for place, entry in _entries(content, key, file):
        with expecting("an entry with an id", place):
            _, first = found.setdefault(_key(entry["id"]), (place, entry))
        if first != entry:
            raise DataError(f"{place}: the id {entry['id']} is used twice. Give each its own.")
    return found


def _label(entry: Any, categories: dict[str, tuple[str, Any]], place: str) -> Label:
    category_id = _key(entry["category_id"])
    if category_id not in categories:
        raise DataError(f"{place}: category_id {category_id} is not among the categories.")
    category_place, category = categories[category_id]
    name = class_name(category.get("name"), category_place)
    ignored = is_true(entry.get("iscrowd")) or is_true(entry.get("ignore"))
    box, outline = entry.get("bbox"), _outline(entry.get("segmentation"), place)
    if not box and outline:
        return Label.around(name, outline, place, ignored)._replace(outline=outline)
    if not isinstance(box, list) or len(box) != 4:
        raise DataError(f"{place}: bbox should be [x, y, width, height].")
    x, y, width, height = (number(value, place) for value in box)
    # CVAT writes the box as it was before it was turned.
    extras = entry.get("attributes")
    rotation = (extras if isinstance(extras, dict) else entry).get("rotation")
    label = Label(name, (x, y, x + width, y + height), place, ignored, outline=outline)
    return label.rotated(number(rotation, f"{place}, rotation")) if rotation else label


def _outline(polygons: Any, place: str) -> tuple[float, ...]:
    """The only polygon, or the convex hull of an object in several parts. Masks give none."""
    if not isinstance(polygons, list) or not all(isinstance(each, list) for each in polygons):
        return ()
    points = [number(value, place) for polygon in polygons for value in polygon]
    if len(points) % 2:
        return ()
    return tuple(convex_hull(np.reshape(points, (-1, 2))).flat if len(polygons) > 1 else points)
