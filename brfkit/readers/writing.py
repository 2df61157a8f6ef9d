"""Labels as VOC, LabelMe and COCO files, with every field that other tools insist on."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from brfkit.plugin import DataError, Example, Floats, relative_path

REJECTED = "__background__"
"""LabelMe's label for a box that holds no object."""
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def voc_file(example: Example, file: Path) -> bytes:
    """labelImg reads each <bndbox>, and roLabelImg whichever box <type> names."""
    height, width = example.size
    image = Path(example.name)
    root = _element(
        None,
        "annotation",
        folder=image.parent.name,
        filename=image.name,
        path=_route(example, file),
    )
    _element(root, "size", width=width, height=height, depth=3)
    for index, label in enumerate(example.labels):
        is_oriented = example.outlines[index] is not None
        entry = _element(
            root,
            "object",
            type="robndbox" if is_oriented else "bndbox",
            name=label,
            pose="Unspecified",
            truncated=0,
            difficult=int(example.ignored[index]),
        )
        x1, y1, x2, y2 = _numbers(example.boxes[index])
        _element(entry, "bndbox", xmin=x1, ymin=y1, xmax=x2, ymax=y2)
        if is_oriented:
            x, y, long, short, degrees = _numbers(example.rectangles[index])
            radians = round(math.radians(degrees % 180), 8)
            _element(entry, "robndbox", cx=x, cy=y, w=long, h=short, angle=radians)
    indent(root)
    text = tostring(root, encoding="unicode")
    if found := _NOT_IN_XML.search(text):
        raise DataError(
            f"{file}: XML cannot hold the character {found[0]!r}, which is in the image's path or "
            "in a label. Choose another format."
        )
    return f"{text}\n".encode()


def labelme_file(example: Example, file: Path) -> bytes:
    shapes = [
        _shape(label, box, outline, {"ignore": True} if ignored else {})
        for label, box, outline, ignored in zip(
            example.labels, example.boxes, example.outlines, example.ignored, strict=True
        )
    ]
    content = {
        "version": "5.0.0",
        "flags": {"partial": True} if example.partial else {},
        "shapes": shapes + [_shape(REJECTED, box, None, {}) for box in example.rejected],
        "imagePath": _route(example, file),
        "imageData": None,
        "imageHeight": example.size[0],
        "imageWidth": example.size[1],
    }
    return json.dumps(content, indent=2).encode()


def coco_file(examples: Mapping[str, Example], labels: Sequence[str], file: Path) -> bytes:
    """Tools match images by `file_name`, so the way from the file to each image is in `path`."""
    ids = {label: index for index, label in enumerate(labels, 1)}
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for stem, example in examples.items():
        height, width = example.size
        name = str(PurePosixPath(stem).with_name(Path(example.name).name))
        image = {"file_name": name, "path": _route(example, file), "width": width, "height": height}
        images.append({"id": len(images) + 1, **image})
        for label, box, outline, ignored in zip(
            example.labels, example.boxes, example.outlines, example.ignored, strict=True
        ):
            sides = box[2:] - box[:2]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": len(images),
                    "category_id": ids[label],
                    "bbox": _numbers(box[:2]) + _numbers(sides),
                    "area": round(float(sides.prod()), 2),
                    "iscrowd": int(ignored),
                    "segmentation": [] if outline is None else [_numbers(outline)],
                }
            )
    categories = [{"id": index, "name": name, "supercategory": ""} for name, index in ids.items()]
    lists = {"categories": categories, "images": images, "annotations": annotations}
    return json.dumps({"info": {}, "licenses": [], **lists}).encode()


def _shape(label: str, box: Floats, outline: Floats | None, flags: object) -> dict[str, Any]:
    points = box.reshape(2, 2) if outline is None else outline
    return {
        "label": label,
        "points": list(map(_numbers, points)),
        "group_id": None,
        "shape_type": "rectangle" if outline is None else "polygon",
        "flags": flags,
    }


def _element(parent: Element | None, tag: str, **children: object) -> Element:
    element = Element(tag) if parent is None else SubElement(parent, tag)
    for name, value in children.items():
        SubElement(element, name).text = str(value)
    return element


def _numbers(values: Floats) -> list[float]:
    """Whole numbers have no decimal point, which some readers of VOC cannot take."""
    rounded = [round(value, 4) for value in values.ravel().tolist()]
    return [int(value) if value.is_integer() else value for value in rounded]


def _route(example: Example, file: Path) -> str:
    return relative_path(Path(example.name), file.parent)
