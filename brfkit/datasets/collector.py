"""What every reader does alike: find each image, check its boxes, and note what is wrong."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from brfkit.datasets.dataset import Dataset, Example
from brfkit.errors import DataError
from brfkit.images import image_size, is_image_file, list_images


class Label(NamedTuple):
    """A box as a file gives it. `place` says where, for messages."""

    name: str
    corners: tuple[float, float, float, float]
    place: str
    ignored: bool = False


def number(text: Any, place: str) -> float:
    """A finite number from a label file. A decimal comma is read unless it could be thousands."""
    written = str(text).strip()
    whole, comma, fraction = written.partition(",")
    if comma and len(fraction) == 3 and whole.lstrip("-").isdigit() and 0 < abs(int(whole)) < 1000:
        raise DataError(
            f"{place}: {written} could be {whole}{fraction} or {whole}.{fraction}. Write it so."
        )
    try:
        value = float(written.replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) < 1e9:
        raise DataError(f"{place}: expected a number, got {text!r}.")
    return value


def is_true(flag: Any) -> bool:
    return str(flag).strip().lower() in ("1", "1.0", "true", "yes")


class Collector:
    """Builds a data set from what a reader finds in `source`.

    Images are looked for in `folders`, in order. Failing that, a name matches the one image in
    or below them whose path ends most like it, whatever its case or extension.
    """

    def __init__(self, source: Path, *folders: Path) -> None:
        self.source, self.folders = source, folders
        self.problems: list[str] = []
        self._examples: dict[Path, Example] = {}
        self._lost: list[str] = []

    def locate(self, names: str | Iterable[str], place: str) -> tuple[Path, tuple[int, int]] | None:
        """The path and size of the first of `names` that exists; or None, with a problem noted."""
        names = [names] if isinstance(names, str) else list(names)
        try:
            path = next(filter(None, map(self._find, names)), None)
            if path is None:
                raise DataError(f"The image {names[0]!r} was not found.")
            return path, image_size(path)
        except DataError as error:
            self._lost.append(f"{place}: {error}")
            self.problems.append(f"{place}: {error} It is left out.")
            return None

    def add(self, image: tuple[Path, tuple[int, int]] | None, labels: Iterable[Label]) -> None:
        """Record a located image with its boxes. Naming an image again adds to them."""
        if image is None:
            return
        path, size = image
        entries = [self._checked(label, size) for label in labels]
        if earlier := self._examples.get(path):
            boxes = map(tuple, earlier.boxes.tolist())
            entries[:0] = zip(boxes, earlier.labels, earlier.ignored.tolist(), strict=True)
        columns = zip(*dict.fromkeys(entries), strict=True)
        self._examples[path] = Example(path, size, *columns)

    def dataset(self) -> Dataset:
        if not self._examples:
            cause = f" {self._lost[0]}" if self._lost else ""
            raise DataError(f"{self.source} gives no labelled image that can be read.{cause}")
        return Dataset.of(
            (self._examples[path] for path in sorted(self._examples, key=str)), self.problems
        )

    def _checked(self, label: Label, size: tuple[int, int]) -> tuple[tuple[float, ...], str, bool]:
        x1, x2 = sorted(label.corners[::2])
        y1, y2 = sorted(label.corners[1::2])
        fault = ""
        if x1 == x2 or y1 == y2:
            fault = "has no area"
        elif x2 <= 0 or y2 <= 0 or x1 >= size[1] or y1 >= size[0]:
            fault = f"lies outside the {size[1]} x {size[0]} image"
        if fault:
            corners = ", ".join(f"{value:g}" for value in label.corners)
            self.problems.append(f"{label.place}: the box {corners} {fault}. It is ignored.")
        return (x1, y1, x2, y2), label.name.strip(), label.ignored or bool(fault)

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        index = defaultdict(list)
        for path in dict.fromkeys(path for folder in self.folders for path in list_images(folder)):
            index[path.stem.casefold()].append(path)
        return index

    def _find(self, name: str) -> Path | None:
        written = PurePosixPath(name.strip().replace("\\", "/"))
        for folder in self.folders:
            if len(name) < 1024 and "\0" not in name and (path := folder / written).is_file():
                return path
        stem = written.stem if is_image_file(Path(written)) else written.name

        def likeness(path: Path) -> tuple[int, bool]:
            pairs = zip(reversed(path.parent.parts), reversed(written.parent.parts), strict=False)
            same = [mine.casefold() == theirs.casefold() for mine, theirs in pairs]
            return [*same, False].index(False), path.name.casefold() == written.name.casefold()

        ranked = sorted(self._by_stem.get(stem.casefold(), []), key=likeness, reverse=True)
        if len(ranked) > 1 and likeness(ranked[0]) == likeness(ranked[1]):
            raise DataError(f"The image {name!r} could be {ranked[0]} or {ranked[1]}.")
        return ranked[0] if ranked else None
