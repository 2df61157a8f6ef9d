"""The boxes on one image as the page knows them, and the edits that it sends."""

import reprlib
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any, Literal, get_args

import attrs
import numpy as np

from brfkit.datasets.example import Example
from brfkit.datasets.labels import MAX_NUMBER
from brfkit.errors import DataError
from brfkit.media.images import ImageSource
from brfkit.support.arrays import Floats

Kind = Literal["object", "ignored", "rejected"]
_RESERVED_NAMES = "__background__", "__ignore__"


def _rounded(values: Any) -> tuple[float, ...]:
    """To the precision of a label file, so that a shape equals itself once saved and read."""
    return tuple(round(value, 4) for value in np.ravel(values).astype(float).tolist())


@attrs.frozen
class Shape:
    """An object, an ignore region, or a rejected box, which has no label.

    box: x1, y1, x2, y2. outline: x, y, x, y... of a polygon around the object, or nothing.
    """

    kind: Kind
    label: str
    box: tuple[float, ...] = attrs.field(converter=_rounded)
    outline: tuple[float, ...] = attrs.field(default=(), converter=_rounded, eq=False)


def class_name(typed: object) -> str:
    """The name as it will be read back from a label file."""
    name = unicodedata.normalize("NFC", typed.strip()) if isinstance(typed, str) else ""
    if name in ("", *_RESERVED_NAMES):
        raise DataError(f"A class cannot be called {reprlib.repr(typed)}.")
    return name


def boxes_of(shapes: Iterable[Shape]) -> Floats:
    return np.array([shape.box for shape in shapes], float).reshape(-1, 4)


@attrs.frozen
class Edit:
    """What to change, rather than the result.

    So edits from two tabs add up, and an edit that is sent twice does no more than once.
    """

    add: tuple[Shape, ...] = ()
    remove: tuple[Shape, ...] = ()
    finished: bool | None = None

    @classmethod
    def from_json(cls, content: Any) -> Edit:
        try:
            add, remove = (tuple(map(_shape, content.get(key, ()))) for key in ("add", "remove"))
            finished = content.get("finished")
            if not isinstance(finished, bool | None):
                raise TypeError
        except DataError:
            raise
        except AttributeError, KeyError, TypeError, ValueError, OverflowError:
            raise DataError(f"{reprlib.repr(content)} is not an edit.") from None
        for shape in add:
            _check_size(shape)
        return cls(add, remove, finished)


@attrs.frozen
class ImageLabels:
    """finished: every object has its box, so the rest of the image is background."""

    shapes: tuple[Shape, ...] = ()
    finished: bool = False

    @classmethod
    def of(cls, example: Example) -> ImageLabels:
        shapes = [
            Shape("ignored" if ignored else "object", label, *_box_and_outline(box, points))
            for label, box, ignored, points in zip(
                example.labels, example.boxes, example.ignored, example.outlines, strict=True
            )
        ]
        shapes += [Shape("rejected", "", box) for box in example.rejected]
        return cls(tuple(dict.fromkeys(shapes)), not example.partial)

    def example(self, image: ImageSource, size: tuple[int, int]) -> Example:
        named = self.of_kind("object", "ignored")
        return Example(
            image,
            size,
            boxes_of(named),
            [shape.label for shape in named],
            [shape.kind == "ignored" for shape in named],
            [shape.outline or None for shape in named],
            partial=not self.finished,
            rejected=boxes_of(self.of_kind("rejected")),
        )

    def edited(self, edit: Edit) -> ImageLabels:
        removed = set(edit.remove)
        kept = [shape for shape in self.shapes if shape not in removed]
        finished = self.finished if edit.finished is None else edit.finished
        return ImageLabels(tuple(dict.fromkeys([*kept, *edit.add])), finished)

    def of_kind(self, *kinds: Kind) -> list[Shape]:
        return [shape for shape in self.shapes if shape.kind in kinds]

    def counts(self) -> Counter[str]:
        return Counter(shape.label for shape in self.of_kind("object"))

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing to learn from."""
        return not (self.shapes or self.finished)


def _box_and_outline(box: Floats, outline: Floats | None) -> tuple[Any, Any]:
    """A LabelMe polygon has no box of its own, so it will be read back with the one around it."""
    if outline is None:
        return box, ()
    return (outline.min(axis=0), outline.max(axis=0)), outline


def _shape(content: Any) -> Shape:
    kind = content["kind"]
    label = "" if kind == "rejected" else class_name(content["label"])
    shape = Shape(kind, label, content["box"], content.get("outline", ()))
    in_range = all(abs(value) < MAX_NUMBER for value in shape.box + shape.outline)
    if kind not in get_args(Kind) or len(shape.box) != 4 or len(shape.outline) % 2 or not in_range:
        raise ValueError
    return shape


def _check_size(shape: Shape) -> None:
    x1, y1, x2, y2 = shape.box
    # Readers take coordinates that are all within 1 for fractions of the image.
    if shape.kind != "ignored" and not (x1 < x2 and y1 < y2 and max(x2, y2) > 1):
        raise DataError(f"The box {shape.box} is too small.")
