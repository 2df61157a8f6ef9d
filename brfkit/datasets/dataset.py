"""Labelled images in memory, whatever format they came from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import ArrayLike

from brfkit.datasets.example import Example, as_texts
from brfkit.datasets.merging import merge_examples
from brfkit.errors import DataError, suggest
from brfkit.media.images import ImageSource, image_size
from brfkit.media.notebook import dataset_html
from brfkit.support.arrays import Floats
from brfkit.support.outlines import is_upright_rectangle, outline_fault

__all__ = ["DEFAULT_LABEL", "Dataset", "Example"]

DEFAULT_LABEL = "object"
_ORIENTED_SHARE = 0.1
"""Fewer turned outlines than this among a label's objects are taken for slips of the hand."""


def _as_examples(examples: Iterable[Example]) -> tuple[Example, ...]:
    return tuple(examples)


@attrs.frozen(eq=False, repr=False)
class Dataset:
    """Examples, the labels of interest in them, and notes on whatever had to be left out.

    label_files: the files that it was read from.
    is_selection: whether the labels were chosen, rather than being all that occur.
    unlabelled: the images that were left out because nobody has labelled them.
    """

    examples: tuple[Example, ...] = attrs.field(converter=_as_examples)
    labels: tuple[str, ...] = attrs.field(converter=as_texts)
    problems: tuple[str, ...] = attrs.field(default=(), converter=as_texts)
    label_files: tuple[Path, ...] = ()
    is_selection: bool = False
    unlabelled: tuple[Path, ...] = ()

    @classmethod
    def of(cls, examples: Iterable[Example], problems: Iterable[str] = ()) -> Dataset:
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
        outlines: Sequence[Sequence[ArrayLike | None] | None] | None = None,
    ) -> Dataset:
        """Images with, for each, (n, 4) boxes and n labels.

        One text labels every box, of all the images or of its own.
        outlines: for each image, None or, for each of its boxes, None or (k, 2) points x, y.
        """
        if len(boxes) != len(images) or not (isinstance(labels, str) or len(labels) == len(images)):
            raise DataError(f"There are {len(images)} images, so give as many boxes and labels.")
        if outlines is not None and len(outlines) != len(images):
            raise DataError(f"There are {len(images)} images, so give as many lists of outlines.")
        examples, problems = [], []
        faults: list[str] = []
        for index, image in enumerate(images):
            corners = np.asarray(boxes[index], float)
            if corners.size and (corners.ndim != 2 or corners.shape[1] != 4):
                raise DataError(f"boxes[{index}] should be (n, 4), not {corners.shape}.")
            given = labels if isinstance(labels, str) else labels[index]
            names = [given] * len(corners) if isinstance(given, str) else given
            if len(names) != len(corners) or not np.isfinite(corners).all():
                raise DataError(f"boxes[{index}] needs finite numbers, and one label a box.")
            drawn = None if outlines is None else outlines[index]
            sound = [
                _sound_outline(points, f"outlines[{index}][{position}]", faults)
                for position, points in enumerate([None] * len(names) if drawn is None else drawn)
            ]
            examples.append(Example(image, image_size(image), corners, names, outlines=sound))
            problems += [
                f"boxes[{index}]: {box} has no area as x1, y1, x2, y2. It is ignored."
                for box in examples[-1].boxes[examples[-1].ignored].tolist()
            ]
        data = cls.of(examples, problems + faults)
        if len(problems) > max(sum(data.counts().values()) / 4, 1):
            raise DataError(f"Many boxes look like x, y, width, height. {problems[0]}")
        return data

    @classmethod
    def joined(cls, parts: Sequence[Dataset]) -> Dataset:
        """All the parts as one. An image that several have appears once, with the classes of all.

        Raises DataError if two parts give such an image different boxes of one class.
        """
        return cls(
            merge_examples((part.examples, part.labels) for part in parts),
            dict.fromkeys(label for part in parts for label in part.labels),
            [problem for part in parts for problem in part.problems],
            tuple(file for part in parts for file in part.label_files),
            any(part.is_selection for part in parts),
            tuple(image for part in parts for image in part.unlabelled),
        )

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Example]:
        return iter(self.examples)

    def __add__(self, other: Dataset) -> Dataset:
        return Dataset.joined([self, other])

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} images: {self.counts()}>"

    def _repr_html_(self) -> str:
        return dataset_html(self)

    def counts(self) -> dict[str, int]:
        """The number of objects of each label, ignored ones left out."""
        counted = Counter(
            label
            for example in self
            for label, ignored in zip(example.labels, example.ignored, strict=True)
            if not ignored
        )
        return {label: counted[label] for label in self.labels}

    def has_angles(self, label: str) -> bool:
        """Whether a tenth or more of this label's objects have outlines that are no upright box."""
        outlines = [outline for example in self for outline in example.outlines_of(label)]
        turned = sum(not (each is None or is_upright_rectangle(each)) for each in outlines)
        return turned > 0 and turned >= _ORIENTED_SHARE * len(outlines)

    def select(self, labels: Iterable[str] | str) -> Dataset:
        """The same images, with only these labels of interest. Other objects are background."""
        wanted = [labels] if isinstance(labels, str) else list(dict.fromkeys(labels))
        for label in wanted:
            if label not in self.labels:
                raise DataError(f"The data has no label {label!r}. {suggest(label, self.labels)}")
        return attrs.evolve(self, labels=wanted, is_selection=True)


def _sound_outline(points: ArrayLike | None, place: str, faults: list[str]) -> Floats | None:
    if points is None:
        return None
    outline = np.asarray(points, float)
    if outline.size and not (outline.shape[1:] == (2,) and np.isfinite(outline).all()):
        raise DataError(f"{place} should be (k, 2) finite numbers, and is {outline.shape}.")
    if fault := outline_fault(outline):
        faults.append(f"{place}: the outline {fault}. Its box is used.")
        return None
    return outline
