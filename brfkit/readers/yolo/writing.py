"""Labels as YOLO's text files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from brfkit.plugin import DataError, Example, Floats, files_in, split_lines
from brfkit.readers.yolo.config import classes_in
from brfkit.readers.yolo.rows import starts_with_a_row

_CLASS_LIST = "classes.txt"


def yolo_files(
    examples: Mapping[str, Example], labels: Sequence[str], folder: Path
) -> dict[str, bytes]:
    known = _known_classes(folder, labels)
    new = [label for label in labels if label not in known.values()]
    names = known | dict(enumerate(new, max(known, default=-1) + 1))
    numbers = {name: index for index, name in names.items()}
    # Ultralytics wants every row of a data set in one form.
    polygons = any(each is not None for example in examples.values() for each in example.outlines)
    files = {f"{stem}.txt": _rows(example, numbers, polygons) for stem, example in examples.items()}
    if new:
        files[_CLASS_LIST] = "".join(f"{names.get(i, '')}\n" for i in range(max(names) + 1))
    return {name: text.encode() for name, text in files.items()}


def _known_classes(folder: Path, labels: Sequence[str]) -> dict[int, str]:
    """The numbers that the label files already in the folder use, which must keep their meaning."""
    for label in labels:
        if len(split_lines(label)) > 1 or label.startswith("# "):
            raise DataError(f"YOLO's list of classes cannot hold {label!r}. Choose another format.")
    nearby = [folder, *folder.parents[:2]]
    depth = next((i + 2 for i, each in enumerate(nearby[:2]) if each.name.lower() == "labels"), 1)
    if (classes := classes_in(*nearby[:depth])) is None:
        if any(map(starts_with_a_row, files_in(folder, ".txt"))):
            raise DataError(
                f"{folder} holds YOLO labels whose class numbers have no names. Add their "
                f"{_CLASS_LIST}, or choose another folder."
            )
        return {}
    missing = [label for label in labels if label not in classes.names.values()]
    if missing and classes.source != folder / _CLASS_LIST:
        raise DataError(
            f"{classes.source} has no class {missing[0]!r}. Add it, or choose another folder."
        )
    return classes.names


def _rows(example: Example, numbers: dict[str, int], polygons: bool) -> str:
    if example.ignored.any():
        raise DataError(f"{example.name} has ignore regions, which YOLO's format cannot hold.")
    rows = []
    for label, box, outline in zip(example.labels, example.boxes, example.outlines, strict=True):
        points: Floats
        if outline is not None:
            points = outline
        elif polygons:
            points = box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
        else:
            points = ((0.5, 0.5), (-1, 1)) @ box.reshape(2, 2)  # The centre, and the sides.
        fractions = " ".join(f"{value:.8f}" for value in (points / example.size[::-1]).flat)
        rows.append(f"{numbers[label]} {fractions}\n")
    return "".join(rows)
