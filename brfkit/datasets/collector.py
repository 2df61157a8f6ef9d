"""What every reader does alike: find each image, check its boxes, and note what is wrong."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from brfkit.datasets.dataset import DEFAULT_LABEL, Dataset, Example
from brfkit.datasets.finder import ImageFinder, folded
from brfkit.datasets.labels import Label, number
from brfkit.datasets.layout import files_in, written_path
from brfkit.errors import DataError
from brfkit.media.images import IMAGE_SUFFIXES, image_size
from brfkit.support.outlines import outline_fault

Size = tuple[int, int]
Located = tuple[Path, Size]
_Entry = tuple[tuple[float, ...], str, bool, tuple[float, ...]]
_EVERY_LABEL = ""


class Collector:
    """Builds a data set from what a reader finds in `source`, with images from `folders`.

    siblings: the label files of the other splits.
    problems: notes for the user, each starting with its place.
    label_files: what commands must not write over. Add any that is read besides `source`.
    """

    def __init__(self, source: Path, *folders: Path, siblings: Sequence[Path] = ()) -> None:
        self.source = source
        self.problems: list[str] = []
        self.label_files = [source, *siblings]
        self._unlabelled: set[Path] = set()
        self._siblings = siblings
        self._claims: dict[Path, tuple[ImageFinder, str]] = {}
        self._entries: dict[Located, dict[_Entry, None]] = {}
        self._named_as: dict[Path, dict[str, str]] = defaultdict(dict)
        self._guessed: set[Path] = set()
        self._left_out: set[Path] = set()
        self._first_loss = ""
        self.look_in(*folders)

    def look_in(self, *folders: Path) -> None:
        """Go on to another folder of labels, whose images are in `folders`."""
        self._finder = ImageFinder(self.source, folders, self._siblings)
        self._located: dict[tuple[str, ...], Located | None] = {}

    def locate(
        self, names: str | Iterable[str], place: str, width: Any = None, height: Any = None
    ) -> Located | None:
        """The path and size of the first of `names` that exists; or None, with a problem noted.

        width, height: the size that the label file declares, as written, if it declares one.
        """
        names = (names,) if isinstance(names, str) else tuple(names)
        if names not in self._located:
            try:
                path = self._find(names, place)
                self._located[names] = path, image_size(path)
            except DataError as error:
                self._located[names] = None
                self._lose(f"{place}: {error}")
        image = self._located[names]
        if image is None or image[0] in self._left_out:
            return None
        if fault := _size_fault(image, _declared(height, place), _declared(width, place)):
            self._lose(f"{place}: {fault}", image[0])
            return None
        return image

    def add(self, image: Located | None, labels: Iterable[Label]) -> None:
        """Record a located image with its boxes. Naming an image again adds to them."""
        if image is not None:
            entries = self._entries.setdefault(image, {})
            entries.update((self._checked(label, image[1]), None) for label in labels)

    def add_unlabelled(self, name: str, place: str) -> None:
        """Count an image that belongs to the data set, but that nobody has labelled."""
        if image := self.locate(name, place):
            self._unlabelled.add(image[0])

    def dataset(self, complete: bool = True) -> Dataset:
        """complete: `source` has all the labels, so other images beside these are unlabelled."""
        self._leave_out_contested()
        kept = {
            image: own for image, own in self._entries.items() if image[0] not in self._left_out
        }
        if not kept:
            raise DataError(
                f"{self.source} gives no labelled image that can be read.{self._first_loss}"
            )
        entries = [entry for own in kept.values() for entry in own]
        if entries and all(0 < max(corners) <= 1 for corners, *_ in entries):
            raise DataError(
                f"{self.source} gives no coordinate above 1. Write pixels, not fractions."
            )
        names = sorted({name for _, name, *_ in entries} - {_EVERY_LABEL}) or [DEFAULT_LABEL]
        self._note_spellings(names)
        self._note_unlabelled(complete)
        images = sorted(kept, key=lambda image: str(image[0]))
        data = Dataset.of((_example(image, kept[image], names) for image in images), self.problems)
        return attrs.evolve(data, label_files=tuple(self.label_files))

    def _find(self, names: tuple[str, ...], place: str) -> Path:
        for name in names:
            exact = self._finder.exactly(name)
            if path := exact or self._finder.loosely(name):
                self._named_as[path].setdefault(folded(str(written_path(name))), place)
                if not exact:
                    self._guessed.add(path)
                finder, first = self._claims.setdefault(path, (self._finder, place))
                if finder is not self._finder:
                    self._lose(f"{place}: {path} is also labelled by {first}. Remove one.", path)
                return path
        other = self._finder.passed_over(names[0])
        remedy = f" If it is {other}, of another split, write that path." if other else ""
        raise DataError(f"The image {names[0]!r} was not found.{remedy}")

    def _lose(self, cause: str, path: Path | None = None) -> None:
        self._first_loss = self._first_loss or f" {cause}"
        self.problems.append(f"{cause} It is left out.")
        if path:
            self._left_out.add(path)

    def _leave_out_contested(self) -> None:
        # A missing a/1.png must not lend its boxes to b/1.png.
        for path, places in self._named_as.items():
            if len(places) > 1 and path in self._guessed:
                (name, place), (other_name, other_place), *_ = places.items()
                self._lose(
                    f"{place}: {name!r} and {other_name!r} ({other_place}) both lead to {path}.",
                    path,
                )

    def _checked(self, label: Label, size: Size) -> _Entry:
        # Rounding makes x + width equal the far edge that another format would write.
        corners = [round(value, 6) for value in label.corners]
        x1, x2 = sorted(corners[::2])
        y1, y2 = sorted(corners[1::2])
        ignored, remark = label.ignored, ""
        if x1 == x2 or y1 == y2:
            ignored, remark = True, "has no area. It is ignored."
        elif x2 <= 0 or y2 <= 0 or x1 >= size[1] or y1 >= size[0]:
            ignored, remark = True, f"lies outside the {size[1]} x {size[0]} image. It is ignored."
        elif corners != [x1, y1, x2, y2]:
            remark = "ends before it starts. Its corners are swapped."
        if label.note:
            self.problems.append(f"{label.place}: {label.note}")
        if remark and not (label.note and label.ignored):
            written = ", ".join(f"{value:g}" for value in corners)
            self.problems.append(f"{label.place}: the box {written} {remark}")
        name = unicodedata.normalize("NFC", label.name.strip())
        name = name or (_EVERY_LABEL if ignored else DEFAULT_LABEL)
        outline = () if ignored else tuple(round(value, 6) for value in label.outline)
        if outline and (fault := outline_fault(np.reshape(outline, (-1, 2)))):
            self.problems.append(f"{label.place}: the outline {fault}. Its box is used.")
            outline = ()
        return (x1, y1, x2, y2), name, ignored, outline

    def _note_spellings(self, names: list[str]) -> None:
        first: dict[str, str] = {}
        for name in names:
            if (other := first.setdefault(folded(name), name)) != name:
                self.problems.append(
                    f"{self.source}: {other!r} and {name!r} are read as two classes. "
                    "If they are one, spell them alike."
                )

    def _note_unlabelled(self, complete: bool) -> None:
        labelled = {path for path, _ in self._entries}
        folders = {path.parent for path in labelled} if complete else set()
        beside = {path for folder in folders for path in files_in(folder, *IMAGE_SUFFIXES)}
        if paths := (self._unlabelled | (beside - self._named_as.keys())) - labelled:
            self.problems.append(
                f"{self.source}: {len(paths)} {'image is' if len(paths) == 1 else 'images are'} "
                f"not labelled and left out, such as {min(paths, key=str)}."
            )


def _declared(side: Any, place: str) -> float:
    return 0 if side is None or not str(side).strip() else number(side, f"{place}, image size")


def _size_fault(image: Located, height: float, width: float) -> str:
    path, size = image
    # Tools write 0 or -1 for a size that they do not know.
    if min(height, width) <= 0 or (round(height), round(width)) == size:
        return ""
    change = "rotated, perhaps by its EXIF tag," if (width, height) == size else "resized"
    return (
        f"The labels are for a {width:g} x {height:g} image, but {path} is {size[1]} x {size[0]}: "
        f"it was {change} and the boxes may not fit. If they do, correct the declared size."
    )


def _example(image: Located, entries: Iterable[_Entry], names: list[str]) -> Example:
    named = [
        (corners, each, ignored, outline or None)
        for corners, name, ignored, outline in entries
        for each in (names if name == _EVERY_LABEL else [name])
    ]
    boxes, labels, flags, outlines = zip(*named, strict=True) if named else ((), (), (), ())
    return Example(*image, boxes, labels, flags, outlines)
