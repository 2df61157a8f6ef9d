"""Checks for parts of every kind."""

from typing import Any

import attrs

from brfkit.parts.part import Part
from brfkit.testing.failure import require


def check_is_documented(part: Part) -> None:
    """The class has a docstring, and each field is an `option` with a meaning."""
    cls: Any = type(part)
    require(cls.__doc__, "The class needs a docstring: `brfkit plugins` shows its first line.")
    for field in attrs.fields(cls):
        require(
            field.metadata.get("doc"),
            f'Declare `{field.name}` as option(default, "What it means."), so that its values '
            "are checked and `brfkit plugins` can explain it.",
        )


def check_is_frozen(part: Part) -> None:
    """The part can be hashed, as a frozen attrs class can."""
    require(
        type(part).__hash__ is not None,
        "Decorate the class with @attrs.frozen. Threads share a part, and caches use it as a key.",
    )


CHECKS = (check_is_documented, check_is_frozen)
