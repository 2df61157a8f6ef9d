"""Detections as text, laid out as they come."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from brfkit.runtime.detections import CORNER_COLUMNS, Detections
from brfkit.runtime.streaming import FrameDetections
from brfkit.support.text import printable, spreadsheet_text


class Layout:
    """Gives the text of one run. `start` comes first, and is told whether there are angles."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels

    def start(self, has_angles: bool) -> str:
        return ""

    def add(self, found: FrameDetections) -> str:
        raise NotImplementedError

    def end(self) -> str:
        return ""


def records(found: Detections) -> Iterator[dict[str, Any]]:
    """Each detection, rounded: `label`, `score`, `box` and perhaps `angle` and `corners`."""
    for index, (box, score, label) in enumerate(found):
        record = {"label": label, "score": round(score, 6), "box": [round(x, 2) for x in box]}
        if found.angles is not None:
            record["angle"] = round(float(found.angles[index]), 2)
            record["corners"] = found.corners[index].astype(float).round(2).tolist()
        yield record


def flat_corners(record: dict[str, Any]) -> list[float]:
    return [value for point in record.get("corners", ()) for value in point]


def size_and_frame(found: FrameDetections) -> dict[str, int]:
    frame = {} if found.index is None else {"frame": found.index}
    return {"width": found.image.shape[1], "height": found.image.shape[0], **frame}


class Table(Layout):
    def start(self, has_angles: bool) -> str:
        turned = ["angle", *(axis + name for name in "abcd" for axis in "xy")] if has_angles else []
        return self._line("label", "score", ["x1", "y1", "x2", "y2", *turned], "image")

    def add(self, found: FrameDetections) -> str:
        place = f"{found.source}" + ("" if found.index is None else f" frame {found.index}")
        lines = []
        for (box, score, label), record in zip(found, records(found), strict=True):
            numbers = [f"{number:.1f}" for number in (*box, *_angle_and_corners(record))]
            lines.append(self._line(label, f"{score:.3f}", numbers, place))
        return "".join(lines)

    def _line(self, label: str, score: str, numbers: Sequence[str], place: str) -> str:
        width, cells = max(5, *map(len, self.labels)), " ".join(f"{n:>7}" for n in numbers)
        return printable(f"{label:{width}}  {score} {cells}  {place}") + "\n"


class JsonLines(Layout):
    def add(self, found: FrameDetections) -> str:
        line = {"image": found.source, **size_and_frame(found), "detections": list(records(found))}
        return json.dumps(line) + "\n"


class Csv(Layout):
    def start(self, has_angles: bool) -> str:
        turned = ["angle", *CORNER_COLUMNS] if has_angles else []
        return _csv([["image", "label", "score", "x1", "y1", "x2", "y2", "frame", *turned]])

    def add(self, found: FrameDetections) -> str:
        return _csv(
            [found.source, r["label"], r["score"], *r["box"], found.index, *_angle_and_corners(r)]
            for r in records(found)
        )


class Counts(Layout):
    def start(self, has_angles: bool) -> str:
        return _csv([["image", "frame", *self.labels]])

    def add(self, found: FrameDetections) -> str:
        return _csv([[found.source, found.index, *map(found.labels.tolist().count, self.labels)]])


def _angle_and_corners(record: dict[str, Any]) -> list[float]:
    return [record["angle"], *flat_corners(record)] if "angle" in record else []


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


ROW_LAYOUTS: dict[str, type[Layout]] = {
    "table": Table,
    "jsonl": JsonLines,
    "csv": Csv,
    "counts": Counts,
}
