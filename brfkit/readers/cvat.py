"""CVAT XML, for images and for video."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import attrs

from brfkit.plugin import (
    Collector,
    DataError,
    FilePerSplit,
    Label,
    class_name,
    folders_in,
    is_true,
    number,
    read_xml,
    sub_folder,
)
from brfkit.readers.masks import cvat_outline, with_mask
from brfkit.readers.signatures import xml_tags

_FIRST_CHILDREN = ("version", "meta", "image", "track")
_IGNORE_ATTRIBUTES = ("ignore", "difficult", "iscrowd")


@attrs.frozen
class Cvat(FilePerSplit):
    """CVAT XML. A true attribute named ignore, difficult or iscrowd makes an ignore region."""

    name = "cvat"
    suffixes = (".xml",)
    names_splits = True

    def fits(self, file: Path) -> bool:
        return xml_tags(file) in [["annotations", first] for first in _FIRST_CHILDREN]

    def collect(self, file: Path, collector: Collector) -> None:
        root = read_xml(file)
        subsets = {each.get("subset", "") for each in root if each.tag in ("image", "track")}
        subset = collector.choose_split(sorted(subsets) if any(subsets) else [])
        images = sub_folder(file.parent, "images") or file.parent
        if own := [folder for folder in folders_in(images) if folder.name == subset]:
            collector.look_in(*own)
        for index, image in _of_subset(root, "image", subset):
            _add_image(image, f"{file}: image {index}", collector)
        sizes = {
            (each.findtext("width"), each.findtext("height")) for each in root.iter("original_size")
        }
        size = sizes.pop() if len(sizes) == 1 else ()
        tasks: dict[str, str | None] = {}
        for index, track in _of_subset(root, "track", subset):
            for name, place, labels in _frames(track, f"{file}: track {index}"):
                if tasks.setdefault(name, track.get("task_id")) != track.get("task_id"):
                    raise DataError(
                        f"{place}: several tasks have this frame, so its image could be of any. "
                        "Export each task alone, or export as CVAT for images."
                    )
                collector.add(collector.locate(name, place, *size), labels)


def _of_subset(root: Element, tag: str, subset: str | None) -> list[tuple[int, Element]]:
    numbered = enumerate(root.findall(tag), 1)
    return [(index, each) for index, each in numbered if subset in (None, each.get("subset", ""))]


def _add_image(image: Element, place: str, collector: Collector) -> None:
    if not (name := image.get("name")):
        raise DataError(f"{place} has no 'name' attribute.")
    objects = defaultdict(list)
    for position, shape in enumerate(image, 1):
        if shape.tag != "tag":
            label = _label(shape, shape.get("label", ""), f"{place} ({name}), shape {position}")
            # Grouped polygons and masks are the parts of one object, as in CVAT's COCO export.
            group = shape.get("group_id", "0") if shape.tag in ("polygon", "mask") else "0"
            objects[position if group == "0" else (group, label.name)].append(label)
    size = image.get("width"), image.get("height")
    collector.add(collector.locate(name, place, *size), map(Label.joined, objects.values()))


def _frames(track: Element, place: str) -> Iterator[tuple[str, str, list[Label]]]:
    """The image name, place and box of each frame. One that the object has just left has no box."""
    shapes = track.findall("*[@frame]")
    # CVAT writes a plain shape as a track that ends on the next frame, which may be unseen.
    if [_is_outside(shape) for shape in shapes] == [False, True]:
        shapes.pop()
    for shape in shapes:
        frame = int(number(shape.get("frame"), f"{place}, frame"))
        where = f"{place}, frame {frame}"
        labels = [] if _is_outside(shape) else [_label(shape, track.get("label", ""), where)]
        yield f"frame_{frame:06}", where, labels


def _is_outside(shape: Element) -> bool:
    """A skeleton has the flag on each of its points."""
    return all(is_true(each.get("outside")) for each in shape.findall("points") or [shape])


def _label(shape: Element, name: str, place: str) -> Label:
    def numbers(*keys: str) -> list[float]:
        return [number(shape.get(key, ""), f"{place}, {key}") for key in keys]

    ignored = any(
        attribute.get("name", "").lower() in _IGNORE_ATTRIBUTES and is_true(attribute.text)
        for attribute in shape.findall("attribute")
    )
    name = class_name(name, place)
    degrees = number(shape.get("rotation", 0), f"{place}, rotation")
    if shape.tag == "box":
        points = numbers("xtl", "ytl", "xbr", "ybr")
        return Label.around(name, points, place, ignored).rotated(degrees)
    if shape.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        box = x, y, 2 * across, 2 * down
        return Label.from_centre(name, box, place, ignored).ellipse(degrees)
    if shape.tag == "mask":
        x, y, width, height = numbers("left", "top", "width", "height")
        label = Label.from_corner(name, (x, y, width, height), place, ignored)
        return with_mask(label, cvat_outline(shape.get("rle", ""), x, y, width))
    if shape.tag == "cuboid":
        corners = [f"{corner}{face}" for face in "12" for corner in ("tl", "bl", "tr", "br")]
        points = numbers(*(axis + corner for corner in corners for axis in "xy"))
        return Label.around(name, points, place, ignored).rotated(degrees)
    # A skeleton keeps its points in children.
    written = ";".join(part.get("points", "") for part in shape.iter())
    points = [number(value, place) for value in re.findall(r"[^,;\s]+", written)]
    if shape.tag == "polygon":
        return Label.polygon(name, points, place, ignored)
    return Label.around(name, points, place, ignored).not_an_outline(shape.tag)
