"""Making one example of an image that several data sets have.

Left as two examples, it would teach the objects of each as the other's background.
"""

import os
from collections.abc import Collection, Hashable, Iterable, Sequence

import attrs
import numpy as np

from brfkit.datasets.example import Example
from brfkit.errors import DataError
from brfkit.media.images import ImageSource
from brfkit.media.stills import FilePage

_SAME_WITHIN_PIXELS = 1
"""Formats round coordinates differently."""


def merge_examples(parts: Iterable[tuple[Sequence[Example], Collection[str]]]) -> list[Example]:
    """The examples of several data sets, each given as its examples and its labels.

    An image that an earlier part has is merged into that example. Repeats within one part stay.
    """
    examples: list[Example] = []
    # For each image, its place in `examples` and the classes that have been labelled in it.
    earlier: dict[Hashable, tuple[int, set[str]]] = {}
    for own_examples, labels in parts:
        added, own_labels = {}, set(labels)
        for example in own_examples:
            image, classes = _identity(example.image), own_labels.union(example.labels)
            if image in earlier:
                place, known = earlier[image]
                examples[place] = _merged(examples[place], known, example, classes)
                known.update(classes)
            else:
                added[image] = len(examples), classes
                examples.append(example)
        earlier |= added
    return examples


def _identity(image: ImageSource) -> Hashable:
    """Equal for one file or page under any path, and for the very same pixels in memory."""
    if isinstance(image, str | os.PathLike):
        return os.path.realpath(image), image.number if isinstance(image, FilePage) else 0
    if isinstance(image, np.ndarray):
        # Indexing a stack of images gives a new object each time.
        return image.ctypes.data, image.shape, image.strides
    return id(image)


def _merged(first: Example, known: set[str], second: Example, classes: set[str]) -> Example:
    """`first`, labelled for the `known` classes, with the boxes of `second`'s other `classes`."""
    for label in sorted(known & classes):
        _check_agreement(first, second, label)
    new = [index for index, label in enumerate(second.labels) if label not in known]
    labels = [*first.labels, *(second.labels[index] for index in new)]
    # A folder of negatives has no classes, and vouches that its images hold no object at all.
    sides = (first, known), (second, classes)
    is_negative = not labels and any(not own and not each.partial for each, own in sides)
    return attrs.evolve(
        first,
        boxes=np.vstack([first.boxes, second.boxes[new]]),
        labels=labels,
        ignored=[*first.ignored, *second.ignored[new]],
        outlines=[*first.outlines, *(second.outlines[index] for index in new)],
        partial=(first.partial or second.partial) and not is_negative,
        rejected=np.unique(np.vstack([first.rejected, second.rejected]), axis=0),
    )


def _check_agreement(first: Example, second: Example, label: str) -> None:
    own, other = (np.sort(each.boxes_of(label)[0], axis=0) for each in (first, second))
    if own.shape != other.shape or not np.allclose(own, other, atol=_SAME_WITHIN_PIXELS):
        raise DataError(
            f"Two of the data sets give {first.name} different boxes of {label!r}. Remove the "
            "image from one of them."
        )
