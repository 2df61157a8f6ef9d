"""The tables of a study file, and the checks on their keys."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

import attrs
import numpy as np

from brfkit.errors import BrfkitError, SpecError
from brfkit.parts.options import build, option
from brfkit.training.spec import Spec

Metric = Literal["ap", "coco_ap50", "coco_ap", "equal_error_recall", "f1", "best_f1"]
Rule = Literal["iou", "uiuc"]
Size = int | Literal["all"]


@attrs.frozen
class StudyTable:
    title: str = option("", "The report's heading.")
    spec: Any = "default"
    set: Any = attrs.Factory(dict)
    grid: Any = attrs.Factory(dict)
    variants: Any = None
    baselines: Any = ()
    seeds: Any = (0,)
    sizes: Any = ("all",)
    data: Any = ()


@attrs.frozen
class VariantTable:
    name: str = option(doc="What results call it.")
    spec: Any = None
    set: Any = attrs.Factory(dict)


@attrs.frozen
class BaselineTable:
    path: str = option(doc="A model file.")
    name: str = option("", "What results call it; by default the file's name.")
    data: Any = ()


@attrs.frozen
class DataTable:
    name: str = option(doc="What results call it.")
    train: Any = None
    tests: Any = ()


@attrs.frozen
class SourceTable:
    """The arguments of `read_dataset`."""

    path: str = option("", "An annotation file, or a folder with one data set.")
    split: str = option("", "A split list or sub-folder of the path.")
    labels: Any = ()
    crops: str = option("", "A folder of images that each show just the object.")
    negatives: Any = ()


@attrs.frozen
class TestTable(SourceTable):
    name: str = option("test", "What results call it.")
    min_size: float | Literal["auto"] = option("auto", "The smallest object sought.", 1, 1e9)
    max_size: float | Literal["auto"] = option("auto", "The largest object sought.", 1, 1e9)
    rule: Rule = option("iou", "What makes a detection right.")
    iou: float = option(0.5, "The overlap at which a detection is right.", 0.01, 1)
    metric: Metric = option("ap", "The figure that ranks.")


@attrs.frozen
class _Items:
    """What the lists of a study hold."""

    text: str = option("")
    seed: int = option(0, low=0)
    size: Size = option("all", low=1)


def plain(value: Any) -> Any:
    """A study given from Python, in the types that TOML would give."""
    if isinstance(value, Spec):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def listed(value: Any) -> list[Any]:
    """One item stands for a list of one."""
    return list(value) if isinstance(value, list | tuple) else [value]


def items(value: Any, kind: Literal["text", "seed", "size"], path: str) -> list[Any]:
    for item in listed(value):
        try:
            _Items(**{kind: item})
        except SpecError as error:
            raise SpecError(path + str(error).removeprefix(kind)) from None
    check_distinct(listed(value), path)
    return listed(value)


def tables[T](cls: type[T], value: Any, path: str) -> Iterator[tuple[T, str]]:
    """Each table of a list, with its place."""
    for index, table in enumerate(listed(value)):
        yield build(cls, table, f"{path}[{index}]"), f"{path}[{index}]"


def dotted(table: Any, path: str) -> dict[str, Any]:
    """TOML nests learner.bits unless it is quoted. Both come out as one key."""
    if not isinstance(table, dict):
        raise SpecError(f"{path}: expected a table with keys such as learner.bits, got {table!r}.")
    flat: dict[str, Any] = {}
    for name, value in table.items():
        inner = value if isinstance(value, dict) else {"": value}
        flat |= {f"{name}.{key}" if key else name: item for key, item in inner.items()}
    return flat


def check_distinct(values: list[Any], path: str) -> None:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise SpecError(f"{path}: {value!r} occurs twice. Make each one different.")


@contextmanager
def errors_at(place: object) -> Iterator[None]:
    """Put the place in the study before the message of any error."""
    try:
        yield
    except BrfkitError as error:
        raise type(error)(f"{place}: {error}") from None
