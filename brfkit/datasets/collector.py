"""What every reader does alike: find each image, check its boxes, and note what is wrong."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import attrs

from brfkit.datasets.dataset import DEFAULT_LABEL, Dataset
from brfkit.datasets.declared_size import size_fault
from brfkit.datasets.entries import EVERY_LABEL, Entry, Located, checked, example_of
from brfkit.datasets.finder import ImageFinder
from brfkit.datasets.labels import Label
from brfkit.datasets.layout import images_in, written_path
from brfkit.datasets.names import folded_name
from brfkit.datasets.splits import choose_split
from brfkit.errors import DataError
from brfkit.media.images import Size, first_picture
from brfkit.media.stills import FilePage


class NoLabelsError(DataError):
    """Nothing is labelled, as opposed to labels that cannot be understood."""


class Collector:
    """Builds a data set from what a reader finds in `source`, with images from `folders`.

    siblings: the label files of the other splits.
    split: the one that is wanted, if `source` may hold several.
    problems: notes for the user, each starting with its place.
    label_files: what commands must not write over. Add any that is read besides `source`.
    """

    def __init__(
        self, source: Path, *folders: Path, siblings: Sequence[Path] = (), split: str | None = None
    ) -> None:
        self.source = source
        self._split = split
        self.problems: list[str] = []
        self.label_files = [source, *siblings]
        self._siblings = siblings
        # The inner dictionary is an ordered set, so a box that is written twice counts once.
        self._entries: dict[Located, dict[Entry, None]] = {}
        self._rejected: dict[Located, list[Entry]] = defaultdict(list)
        self._partial: set[Located] = set()
        self._unlabelled: set[Path] = set()
        self._pictures: dict[Path, Path | FilePage] = {}
        # For each image: the finder and place that first named it, and the place of each name.
        self._claims: dict[Path, tuple[ImageFinder, str]] = {}
        self._named_as: dict[Path, dict[str, str]] = defaultdict(dict)
        self._found_loosely: set[Path] = set()
        self._left_out: set[Path] = set()
        self._first_cause = ""
        self.look_in(*folders)

    def choose_split(self, names: Collection[str]) -> str | None:
        """Which of the splits that `source` names is to be read; None if it names none."""
        if names or self._split is not None:
            return choose_split(names, self._split, self.source)
        return None

    def look_in(self, *folders: Path, exact: bool = False) -> None:
        """Go on to another folder of labels, whose images are in `folders`.

        exact: an image that is not where its name says is not sought nearby.
        """
        self._exact = exact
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
                self._pictures[path], size = first_picture(path)
                self._located[names] = Located(path, size)
            except DataError as error:
                self._located[names] = None
                self._leave_out(f"{place}: {error}")
        image = self._located[names]
        if image is None or image.path in self._left_out:
            return None
        if fault := size_fault(image, width, height, place):
            self._leave_out(f"{place}: {fault}", image.path)
            return None
        return image

    def add(
        self,
        image: tuple[Path, Size] | None,
        labels: Iterable[Label],
        *,
        partial: bool = False,
        rejected: Iterable[Label] = (),
    ) -> None:
        """Record a located image with its boxes. Naming an image again adds to them.

        partial, rejected: as in `Example`.
        """
        if image is None:
            return
        image = Located(*image)
        entries = self._entries.setdefault(image, {})
        entries.update((checked(label, image.size, self.problems), None) for label in labels)
        self._rejected[image] += [checked(each, image.size, self.problems) for each in rejected]
        if partial:
            self._partial.add(image)

    def add_unlabelled(self, name: str, place: str) -> None:
        """Count an image that belongs to the data set, but that nobody has labelled."""
        if image := self.locate(name, place):
            self._unlabelled.add(image.path)

    def dataset(self, complete: bool = True, labels: Iterable[str] = ()) -> Dataset:
        """All that was added. Raises NoLabelsError if that is no image.

        complete: `source` has all the labels, so other images beside these are unlabelled.
        labels: further classes, to which nameless ignore regions apply as well.
        """
        self._leave_out_contested()
        kept = {
            image: own for image, own in self._entries.items() if image.path not in self._left_out
        }
        if not kept:
            raise NoLabelsError(
                f"{self.source} gives no labelled image that can be read.{self._first_cause}"
            )
        entries = [entry for own in kept.values() for entry in own]
        if entries and all(0 < max(entry.corners) <= 1 for entry in entries):
            raise DataError(
                f"{self.source} gives no coordinate above 1. Write pixels, not fractions."
            )
        named = {entry.name for entry in entries}.union(labels)
        names = sorted(named - {EVERY_LABEL}) or [DEFAULT_LABEL]
        self._note_spellings(names)
        if unlabelled := self._unlabelled_images(complete):
            self.problems.append(f"{self.source}: {unlabelled_note(unlabelled)}")
        examples = [
            example_of(
                self._pictures.get(image.path, image.path),
                image.size,
                kept[image],
                names,
                image in self._partial,
                self._rejected[image],
            )
            for image in sorted(kept, key=lambda image: str(image.path))
        ]
        self.problems += [
            f"{example.name} has several pages. Its labels are taken to be for the first, and the "
            "others are left out. To label those, save each page as a file."
            for example in examples
            if isinstance(example.image, FilePage)
        ]
        data = Dataset.of(examples, self.problems)
        return attrs.evolve(data, label_files=tuple(self.label_files), unlabelled=tuple(unlabelled))

    def _find(self, names: tuple[str, ...], place: str) -> Path:
        for name in names:
            exact = self._finder.exactly(name)
            if path := exact or (None if self._exact else self._finder.loosely(name)):
                self._named_as[path].setdefault(folded_name(str(written_path(name))), place)
                if not exact:
                    self._found_loosely.add(path)
                finder, first = self._claims.setdefault(path, (self._finder, place))
                if finder is not self._finder:
                    self._leave_out(
                        f"{place}: {path} is also labelled by {first}. Remove one.", path
                    )
                return path
        other = None if self._exact else self._finder.passed_over(names[0])
        remedy = f" If it is {other}, of another split, write that path." if other else ""
        raise DataError(f"The image {names[0]!r} was not found.{remedy}")

    def _leave_out(self, cause: str, path: Path | None = None) -> None:
        self._first_cause = self._first_cause or f" {cause}"
        self.problems.append(f"{cause} It is left out.")
        if path:
            self._left_out.add(path)

    def _leave_out_contested(self) -> None:
        # A missing a/1.png must not lend its boxes to b/1.png.
        for path, places in self._named_as.items():
            if len(places) > 1 and path in self._found_loosely:
                (name, place), (other_name, other_place), *_ = places.items()
                self._leave_out(
                    f"{place}: {name!r} and {other_name!r} ({other_place}) both lead to {path}.",
                    path,
                )

    def _note_spellings(self, names: list[str]) -> None:
        first: dict[str, str] = {}
        for name in names:
            if (other := first.setdefault(folded_name(name).rstrip(".,;"), name)) != name:
                self.problems.append(
                    f"{self.source}: {other!r} and {name!r} are read as two classes. "
                    "If they are one, spell them alike."
                )

    def _unlabelled_images(self, complete: bool) -> list[Path]:
        labelled = {path for path, _ in self._entries}
        folders = {path.parent for path in labelled} if complete else set()
        beside = {path for folder in folders for path in images_in(folder)}
        return sorted((self._unlabelled | (beside - self._named_as.keys())) - labelled, key=str)


def unlabelled_note(images: Sequence[Path]) -> str:
    count = "1 image is" if len(images) == 1 else f"{len(images)} images are"
    return f"{count} not labelled and left out, such as {images[0]}."
