"""Edge Impulse's bounding_boxes.labels and info.labels."""

from pathlib import Path
from typing import Any

import attrs

from brfkit.plugin import Collector, FilePerSplit, Label, class_name, expecting, number, read_json
from brfkit.readers.signatures import json_head


@attrs.frozen
class EdgeImpulse(FilePerSplit):
    """Edge Impulse: bounding_boxes.labels, or info.labels with a split in each `category`."""

    name = "edge-impulse"
    suffixes = (".labels",)
    names_splits = True

    def fits(self, file: Path) -> bool:
        return '"boundingBoxes"' in json_head(file, "{")

    def files(self, path: Path) -> list[Path]:
        # An export may give the same boxes in both files, and only this one has the splits.
        files = super().files(path)
        return [file for file in files if file.name == "info.labels"] or files

    def collect(self, file: Path, collector: Collector) -> None:
        content = read_json(file)
        with expecting("Edge Impulse labels, with 'boundingBoxes' or 'files'", file):
            entries = content.get("files") or [
                {"path": name, "boundingBoxes": boxes}
                for name, boxes in content["boundingBoxes"].items()
            ]
            categories = [str(entry.get("category") or "") for entry in entries]
        chosen = collector.choose_split(sorted(set(categories)) if any(categories) else [])
        for entry, category in zip(entries, categories, strict=True):
            if chosen not in (None, category):
                continue
            with expecting("a list of files, each with a path", file):
                name, boxes = entry["path"].strip(), entry.get("boundingBoxes")
            place = f"{file}: {name}"
            if boxes is None:
                collector.add_unlabelled(name, place)
                continue
            with expecting("boxes with label, x, y, width and height", place):
                labels = [_label(box, f"{place}, box {i}") for i, box in enumerate(boxes, 1)]
            collector.add(collector.locate(name, place), labels)


def _label(box: Any, place: str) -> Label:
    values = [number(box[key], f"{place}, {key}") for key in ("x", "y", "width", "height")]
    return Label.from_corner(class_name(box["label"], place), values, place)
