"""Options: attrs fields that carry their meaning and range, checked with a clear message."""

import math
from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeAliasType, get_args, get_origin, get_type_hints

import attrs
import numpy as np

from brfkit.errors import SpecError, suggest

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def option(
    default: Any = attrs.NOTHING, doc: str = "", low: float = -math.inf, high: float = math.inf
) -> Any:
    """A field of an attrs class that a spec can set. Numbers must lie in `low`..`high`.

    Annotate it as bool, int, float, str, a Literal, or a union of those.
    """
    return attrs.field(
        default=default, validator=_validate, metadata={"doc": doc, "range": (low, high)}
    )


def build[T](cls: type[T], table: object, path: str) -> T:
    """Make an attrs class from a table of its options. Errors name the key under `path`."""
    if not isinstance(table, Mapping):
        raise SpecError(f"{path}: expected a table of options, got {table!r}.")
    fields = attrs.fields_dict(cls)  # type: ignore[arg-type]
    for key in table:
        if key not in fields:
            raise SpecError(f"{path}.{key}: unknown option. {suggest(key, fields)}")
    for name, field in fields.items():
        if name not in table and field.default is attrs.NOTHING:
            raise SpecError(f"{path}.{name}: missing. Give {allowed_values(cls, field)}.")
    try:
        return cls(**table)
    except ValueError as error:
        raise SpecError(f"{path}.{error}") from None


def describe(cls: type) -> list[dict[str, Any]]:
    """Name, default, allowed values and meaning of each option of an attrs class."""
    return [
        {
            "name": field.name,
            "default": None if field.default is attrs.NOTHING else field.default,
            "allowed": allowed_values(cls, field),
            "doc": field.metadata.get("doc", ""),
        }
        for field in attrs.fields(cls)
    ]


def allowed_values(cls: type, field: attrs.Attribute[Any]) -> str:
    low, high = field.metadata.get("range", (-math.inf, math.inf))
    limits = f" from {low:.10g}" * (low > -math.inf) + f" up to {high:.10g}" * (high < math.inf)
    return " or ".join(
        _TYPE_NAMES.get(choice, choice.__name__) + limits * (choice in (int, float))
        if isinstance(choice, type)
        else repr(choice)
        for choice in _choices(cls, field.name)
    )


@cache
def _choices(cls: type, name: str) -> tuple[Any, ...]:
    """The types and literal values that an option's annotation admits."""

    def flatten(hint: Any) -> tuple[Any, ...]:
        if isinstance(hint, TypeAliasType):
            return flatten(hint.__value__)
        if isinstance(hint, UnionType):
            return tuple(choice for member in get_args(hint) for choice in flatten(member))
        return get_args(hint) if get_origin(hint) is Literal else (hint,)

    return flatten(get_type_hints(cls)[name])


def _validate(instance: object, field: attrs.Attribute[Any], value: Any) -> None:
    cls: type = type(instance)
    choices = _choices(cls, field.name)
    # NumPy's scalars become Python's, which JSON can hold.
    plain = value.item() if isinstance(value, np.generic) else value
    low, high = field.metadata["range"]
    if isinstance(plain, str) and plain.lower() in choices:
        plain = plain.lower()
    elif isinstance(plain, float) and plain.is_integer() and float not in choices:
        plain = int(plain)
    for choice in choices:
        if choice in (int, float):
            fits = type(plain) in (int, choice) and low <= plain <= high and abs(plain) < 1e300
        elif isinstance(choice, type):
            fits = isinstance(plain, choice)
        else:
            fits = type(plain) is type(choice) and plain == choice
        if fits:
            object.__setattr__(instance, field.name, plain)
            return
    words = [choice for choice in choices if isinstance(choice, str)]
    hint = f" {suggest(value, words)}" if len(words) > 1 else ""
    raise SpecError(f"{field.name}: expected {allowed_values(cls, field)}, got {value!r}.{hint}")
