"""Labelled images in memory, whatever format they came from."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import ArrayLike

from brfkit.errors import DataError, suggest
from brfkit.media.images import ImageSource, image_size
from brfkit.support.arrays import Floats, Mask, frozen_copy
from brfkit.support.boxes import sides

DEFAULT_LABEL = "object"
_NO_BOXES = np.empty((0, 4))


def _as_boxes(boxes: ArrayLike) -> Floats:
    return frozen_copy(boxes, float).reshape(-1, 4)


def _as_texts(texts: Iterable[object]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(map(str, texts))


def _as_flags(flags: ArrayLike) -> Mask:
    return frozen_copy(flags, bool)


def _as_examples(examples: Iterable["Example"]) -> tuple["Example", ...]:
    return tuple(examples)


def _none_ignored(example: "Example") -> list[bool]:
    return [False] * len(example.labels)


@attrs.frozen(eq=False)
class Example:
    """One image in which every object is labelled. With no boxes, it is known to be empty.

    size: the upright (height, width).
    boxes: float (n, 4) x1, y1, x2, y2, 0-based, far edge exclusive.
    ignored: (n,), the boxes that are neither learnt, mined nor counted, as any without area.
    """

    image: ImageSource
    size: tuple[int, int]
    boxes: Floats = attrs.field(default=(), converter=_as_boxes)
    labels: tuple[str, ...] = attrs.field(default=(), converter=_as_texts)
    ignored: Mask = attrs.field(
        default=attrs.Factory(_none_ignored, takes_self=True), converter=_as_flags
    )
    is_crop: bool = attrs.field(init=False)
    """Whether one box fills the image, which then says nothing about backgrounds."""

    def __attrs_post_init__(self) -> None:
        if not len(self.boxes) == len(self.labels) == len(self.ignored):
            raise DataError(f"{self.name} needs one label and one ignore flag for each box.")
        without_area = ~(sides(self.boxes) > 0).all(axis=1)
        object.__setattr__(self, "ignored", _as_flags(self.ignored | without_area))
        # A pixel's slack, since some formats count the far edge in.
        whole = (
            len(self.boxes) == 1
            and (self.boxes[0] * (1, 1, -1, -1) + (0, 0, *self.size[::-1])).max() <= 1
        )
        object.__setattr__(self, "is_crop", bool(whole))

    @property
    def name(self) -> str:
        return os.fspath(self.image) if isinstance(self.image, str | os.PathLike) else "an image"

    def boxes_of(self, label: str) -> tuple[Floats, Floats]:
        """This label's objects, and its ignore regions."""
        if label not in self.labels:
            return _NO_BOXES, _NO_BOXES
        mine = np.array([name == label for name in self.labels], bool)
        return self.boxes[mine & ~self.ignored], self.boxes[mine & self.ignored]


@attrs.frozen(eq=False, repr=False)
class Dataset:
    """Examples, the labels of interest in them, and notes on whatever had to be left out.

    label_files: the files that it was read from.
    is_selection: whether the labels were chosen, rather than being all that occur.
    """

    examples: tuple[Example, ...] = attrs.field(converter=_as_examples)
    labels: tuple[str, ...] = attrs.field(converter=_as_texts)
    problems: tuple[str, ...] = attrs.field(default=(), converter=_as_texts)
    label_files: tuple[Path, ...] = ()
    is_selection: bool = False

    @classmethod
    def of(cls, examples: Iterable[Example], problems: Iterable[str] = ()) -> "Dataset":
        """A data set of every label that occurs."""
        examples = tuple(examples)
        labels = {label for example in examples for label in example.labels}
        return cls(examples, sorted(labels), problems)

    @classmethod
    def from_arrays(
        cls,
        images: Sequence[ImageSource],
        boxes: Sequence[ArrayLike],
        labels: Sequence[Sequence[str]] | str = DEFAULT_LABEL,
    ) -> "Dataset":
        """Images with, for each, (n, 4) boxes and n labels.

        One text labels every box, of all the images or of its own.
        """
        if len(boxes) != len(images) or not (isinstance(labels, str) or len(labels) == len(images)):
            raise DataError(f"There are {len(images)} images, so give as many boxes and labels.")
        examples, problems = [], []
        for index, image in enumerate(images):
            corners = np.asarray(boxes[index], float)
            if corners.size and (corners.ndim != 2 or corners.shape[1] != 4):
                raise DataError(f"boxes[{index}] should be (n, 4), not {corners.shape}.")
            given = labels if isinstance(labels, str) else labels[index]
            names = [given] * len(corners) if isinstance(given, str) else given
            if len(names) != len(corners) or not np.isfinite(corners).all():
                raise DataError(f"boxes[{index}] needs finite numbers, and one label a box.")
            examples.append(Example(image, image_size(image), corners, names))
            problems += [
                f"boxes[{index}]: {box} has no area as x1, y1, x2, y2. It is ignored."
                for box in examples[-1].boxes[examples[-1].ignored].tolist()
            ]
        data = cls.of(examples, problems)
        if len(problems) > max(sum(data.counts().values()) / 4, 1):
            raise DataError(f"Many boxes look like x, y, width, height. {problems[0]}")
        return data

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    def __add__(self, other: "Dataset") -> "Dataset":
        return Dataset(
            self.examples + other.examples,
            dict.fromkeys(self.labels + other.labels),
            self.problems + other.problems,
            self.label_files + other.label_files,
            self.is_selection or other.is_selection,
        )

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} images: {self.counts()}>"

    def counts(self) -> dict[str, int]:
        """The number of objects of each label, ignored ones left out."""
        counted = Counter(
            label
            for example in self
            for label, ignored in zip(example.labels, example.ignored, strict=True)
            if not ignored
        )
        return {label: counted[label] for label in self.labels}

    def select(self, labels: Iterable[str] | str) -> "Dataset":
        """The same images, with only these labels of interest. Other objects are background."""
        wanted = [labels] if isinstance(labels, str) else list(dict.fromkeys(labels))
        for label in wanted:
            if label not in self.labels:
                raise DataError(f"The data has no label {label!r}. {suggest(label, self.labels)}")
        return attrs.evolve(self, labels=wanted, is_selection=True)
