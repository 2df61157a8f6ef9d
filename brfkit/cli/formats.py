"""Detections as text. Each format takes results as they come, and prints them."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from brfkit.runtime.detections import Detections
from brfkit.support.text import printable, spreadsheet_text


class Result(NamedTuple):
    image: str
    frame: int | None
    height: int
    width: int
    found: Detections


def _rounded(found: Detections) -> list[tuple[list[float], float, str]]:
    return [
        ([round(edge, 2) for edge in box], round(score, 6), label) for box, score, label in found
    ]


def _size_and_frame(result: Result) -> dict[str, int]:
    frame = {} if result.frame is None else {"frame": result.frame}
    return {"width": result.width, "height": result.height, **frame}


def _table(results: Iterable[Result], labels: Sequence[str]) -> None:
    width = max(5, *map(len, labels))
    print(f"{'label':{width}}  score {'x1':>7} {'y1':>7} {'x2':>7} {'y2':>7}  image")
    for result in results:
        place = result.image if result.frame is None else f"{result.image} frame {result.frame}"
        for box, score, label in result.found:
            edges = " ".join(f"{edge:7.1f}" for edge in box)
            print(printable(f"{label:{width}}  {score:.3f} {edges}  {place}"))


def _jsonl(results: Iterable[Result], labels: Sequence[str]) -> None:
    for result in results:
        detections = [
            {"label": label, "score": score, "box": box}
            for box, score, label in _rounded(result.found)
        ]
        line = {"image": result.image, **_size_and_frame(result), "detections": detections}
        print(json.dumps(line), flush=True)


def _csv(results: Iterable[Result], labels: Sequence[str]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["image", "label", "score", "x1", "y1", "x2", "y2", "frame"])
    for result in results:
        for box, score, label in _rounded(result.found):
            texts = (spreadsheet_text(text) for text in (result.image, label))
            writer.writerow([*texts, score, *box, result.frame])


def _coco(results: Iterable[Result], labels: Sequence[str]) -> None:
    categories = {label: number for number, label in enumerate(labels, 1)}
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, result in enumerate(results, 1):
        images.append({"id": image_id, "file_name": result.image, **_size_and_frame(result)})
        for (x1, y1, x2, y2), score, label in _rounded(result.found):
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": categories[label],
                    "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                    "area": round((x2 - x1) * (y2 - y1), 2),
                    "iscrowd": 0,
                    "score": score,
                }
            )
    named = [{"id": number, "name": label} for label, number in categories.items()]
    print(json.dumps({"images": images, "categories": named, "annotations": annotations}))


FORMATS: dict[str, Callable[[Iterable[Result], Sequence[str]], None]] = {
    "table": _table,
    "jsonl": _jsonl,
    "csv": _csv,
    "coco": _coco,
}
