"""Create ML's JSON, which Roboflow writes for each split and labelImg for each image."""

import json
import re
from pathlib import Path
from typing import Any

import attrs

from brfkit.plugin import (
    Collector,
    FilePerImage,
    FilePerSplit,
    Label,
    class_name,
    expecting,
    folded_name,
    number,
    read_json,
    written_path,
)
from brfkit.readers.signatures import json_head

_IMAGE = re.compile(r'"image(?:filename)?"\s*:\s*("(?:[^"\\]|\\.)*")')
_BOXES = re.compile(r'"coordinates"\s*:\s*\{|"annotations?"\s*:\s*\[\s*\]\s*\}\s*\]\s*$')


@attrs.frozen
class CreateMl(FilePerSplit):
    """Create ML JSON: a list of images, with each box given by its centre and sides."""

    name = "createml"
    suffixes = (".json",)

    def fits(self, file: Path) -> bool:
        return _fits(file, for_one_image=False)

    def collect(self, file: Path, collector: Collector) -> None:
        _collect(file, collector)


@attrs.frozen
class CreateMlPerImage(FilePerImage):
    """Create ML JSON as labelImg saves it, in a file named for each image."""

    name = "createml-per-image"
    suffixes = (".json",)

    def fits(self, file: Path) -> bool:
        return _fits(file, for_one_image=True)

    def collect(self, file: Path, collector: Collector) -> None:
        _collect(file, collector)


def _fits(file: Path, for_one_image: bool) -> bool:
    start = json_head(file, "[")
    if not (start and _BOXES.search(start) and (image := _IMAGE.search(start))):
        return False
    try:
        name = json.loads(image[1])
    except ValueError:
        # Reading the file will say what is wrong with it.
        name = image[1]
    is_named_for_image = folded_name(written_path(name).stem) == folded_name(file.stem)
    # Only labelImg writes `verified`.
    return for_one_image == (is_named_for_image or '"verified"' in start)


def _collect(file: Path, collector: Collector) -> None:
    for index, entry in enumerate(read_json(file)):
        place = f"{file}: [{index}]"
        with expecting("an image and its annotations, each with label and coordinates", place):
            name = (entry.get("imagefilename") or entry["image"]).strip()
            boxes = entry["annotation" if "annotation" in entry else "annotations"]
            labels = [_label(box, f"{place}, box {i}") for i, box in enumerate(boxes, 1)]
        collector.add(collector.locate(name, place), labels)


def _label(box: Any, place: str) -> Label:
    written = box["coordinates"]
    values = [number(written[key], f"{place}, {key}") for key in ("x", "y", "width", "height")]
    return Label.from_centre(class_name(box["label"], place), values, place)
