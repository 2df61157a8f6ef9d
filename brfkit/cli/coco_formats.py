"""Detections as a COCO data set, and as a list of results for one."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brfkit.cli.coco_ids import DETECTIONS_DESCRIPTION, CocoIds
from brfkit.cli.formats import Layout, flat_corners, records, size_and_frame
from brfkit.datasets.layout import relative_path
from brfkit.runtime.streaming import FrameDetections

JSON_MARK = "\t \t"
"""White space after the first bracket, by which brfkit knows its own results and may replace them.

Any tool that saves the file again drops it, so an edited file is safe.
"""


class Coco(Layout):
    """File names start from the folder that holds all the inputs, as importers expect."""

    def __init__(self, labels: Sequence[str], inputs: Sequence[str], files: Sequence[Path]) -> None:
        """inputs: as the user gave them. files: the images and videos that they stand for."""
        super().__init__(labels)
        paths = [path for path in (*map(Path, inputs), *files) if path.exists()]
        folders = {path if path.is_dir() else path.parent for path in paths}
        root = os.path.commonpath(list(map(os.path.abspath, folders or {Path()})))
        self._file_names = {str(file): relative_path(file, Path(root)) for file in files}
        self._images: list[dict[str, Any]] = []
        self._annotations: list[dict[str, Any]] = []

    def add(self, found: FrameDetections) -> str:
        image_id = len(self._images) + 1
        name = self._file_names.get(str(found.source), found.source)
        self._images.append({"id": image_id, "file_name": name, **size_and_frame(found)})
        for record in records(found):
            entry = _entry(record, image_id, self.labels.index(record["label"]) + 1)
            rest = {"area": round(entry["bbox"][2] * entry["bbox"][3], 2), "iscrowd": 0}
            number = len(self._annotations) + 1
            self._annotations.append({"id": number, "segmentation": []} | entry | rest)
        return ""

    def end(self) -> str:
        document = {
            "info": {"description": DETECTIONS_DESCRIPTION},
            "licenses": [],
            "images": self._images,
            "categories": [
                {"id": number, "name": label, "supercategory": ""}
                for number, label in enumerate(self.labels, 1)
            ],
            "annotations": self._annotations,
        }
        return "{" + JSON_MARK + json.dumps(document)[1:] + "\n"


class CocoResults(Layout):
    def __init__(self, labels: Sequence[str], ids: CocoIds) -> None:
        super().__init__(labels)
        self._ids, self._pictures, self._separator = ids, 0, "\n"

    def start(self, has_angles: bool) -> str:
        return "[" + JSON_MARK

    def add(self, found: FrameDetections) -> str:
        self._pictures += 1
        images, text = self._ids.images, ""
        image_id = self._pictures if images is None else images.get(str(found.source))
        for record in records(found) if image_id is not None else ():
            if record["label"] in self._ids.categories:
                entry = _entry(record, image_id, self._ids.categories[record["label"]])
                text, self._separator = text + self._separator + json.dumps(entry), ",\n"
        return text

    def end(self) -> str:
        return "\n]\n"


def _entry(record: dict[str, Any], image_id: object, category_id: object) -> dict[str, Any]:
    x1, y1, x2, y2 = record["box"]
    entry = {
        "image_id": image_id,
        "category_id": category_id,
        "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
        "score": record["score"],
    }
    if "angle" in record:
        entry |= {"segmentation": [flat_corners(record)], "angle": record["angle"]}
    return entry
