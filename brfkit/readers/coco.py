"""COCO JSON."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    Example,
    FilePerSplit,
    Label,
    Writer,
    class_name,
    existing_path,
    expecting,
    is_true,
    number,
    read_bytes,
    read_json,
    written_path,
)
from brfkit.readers.masks import UNUSABLE, coco_outline
from brfkit.readers.signatures import json_head
from brfkit.readers.writing import coco_file

_LIST_OF_ENTRIES = re.compile(r'"(images|annotations|categories)"\s*:\s*\[\s*\{')
_FIELD = re.compile(r'"(file_name|category_id|image_id|supercategory)"\s*:')
_DETECTRON_ROTATED = 4
"""The `bbox_mode` of centre x, centre y, width, height, and degrees anticlockwise."""


@attrs.frozen
class Coco(FilePerSplit, Writer):
    """COCO JSON, with images beside it or in a nearby folder. Crowds are ignore regions."""

    name = "coco"
    suffixes = (".json",)

    def fits(self, file: Path) -> bool:
        start = json_head(file, "{")
        return bool(_LIST_OF_ENTRIES.search(start) and _FIELD.search(start))

    def holds_detections(self, file: Path) -> bool:
        return _scored(file)

    def files(self, path: Path) -> list[Path]:
        files = super().files(path)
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
            name = _image_path(image.get("path"), name, file)
            collector.add(collector.locate(name, place, *size), labels[image_id])

    def write(
        self, examples: Mapping[str, Example], labels: Sequence[str], folder: Path
    ) -> dict[str, bytes]:
        name = "annotations.json"
        return {name: coco_file(examples, labels, folder / name)}


def _image_path(path: Any, name: str, file: Path) -> str:
    """Beside `file_name` there may be a relative `path`, which leads from the label file to it."""
    if not isinstance(path, str) or existing_path(file.parent, written_path(name)):
        return name
    route = written_path(path)
    is_usable = not route.is_absolute() and route.name == written_path(name).name
    return str(existing_path(file.parent, route) or name) if is_usable else name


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
    box, segmentation = entry.get("bbox"), entry.get("segmentation")
    drawn = _drawn(segmentation, Label(name, (0, 0, 0, 0), place, ignored))
    length = len(box) if isinstance(box, list) else None
    if drawn.outline and (not box or length == 5):
        return drawn
    if length not in (4, 5, 8):
        raise DataError(f"{place}: bbox should be [x, y, width, height].")
    values = [number(value, place) for value in box]
    if length == 8:
        return Label.polygon(name, values, place, ignored)
    if length == 5:
        if entry.get("bbox_mode") != _DETECTRON_ROTATED:
            raise DataError(
                f"{place}: a bbox of five numbers could start at a corner and end in radians (ODTK)"
                ", or start at the centre and end in degrees (Detectron2). Give the corners as the "
                f'segmentation or, for Detectron2, add "bbox_mode": {_DETECTRON_ROTATED}.'
            )
        return Label.from_centre(name, values[:4], place, ignored).rotated(-values[4])
    label = Label.from_corner(name, values, place, ignored)
    label = label._replace(outline=drawn.outline, note=drawn.note)
    extras = entry.get("attributes")
    rotation = (extras if isinstance(extras, dict) else entry).get("rotation")
    # CVAT writes a box as it was before it was turned. A shape that it has made into a polygon or
    # a mask keeps the attribute, but is turned already.
    if rotation and not isinstance(segmentation, dict) and len(set(label.outline[::2])) <= 2:
        return label.rotated(number(rotation, f"{place}, rotation"))
    return label


def _drawn(segmentation: Any, blank: Label) -> Label:
    """The box and outline of a segmentation, or `blank` if it gives none.

    blank: has the annotation's name, place and ignore flag, but no box.
    """
    if isinstance(segmentation, dict) and not blank.ignored:
        if outline := coco_outline(segmentation):
            return Label.polygon(blank.name, outline, blank.place)
        return blank._replace(note=UNUSABLE)
    if not isinstance(segmentation, list):
        return blank
    polygons = [each for each in segmentation if each != []]
    # One polygon is also written without the outer list, or as a list of [x, y].
    if not all(isinstance(each, list) for each in polygons):
        polygons = [polygons]
    elif polygons and all(len(each) == 2 for each in polygons):
        polygons = [[value for point in polygons for value in point]]
    try:
        parts = [
            Label.polygon(
                blank.name, [number(value, "") for value in each], blank.place, blank.ignored
            )
            for each in polygons
        ]
    except DataError:
        return blank._replace(note="the outline is not a list of x, y pairs. Its box is used.")
    return Label.joined(parts) if parts else blank
