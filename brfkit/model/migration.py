"""Bringing the description in an older model file up to the present format."""

from typing import Any

from brfkit.errors import ModelError


def migrated(description: Any, version: int) -> Any:
    """The description as format `version` would hold it. Arrays keep their names."""
    while (found := description["format_version"]) != version:
        if found not in _STEPS:
            raise ModelError(f"there is no format version {found!r}")
        description = _STEPS[found](description) | {"format_version": found + 1}
    return description


def _from_format_1(description: Any) -> Any:
    """Format 1 has a "head" for each class, which holds its one view and its calibration."""
    heads = description["heads"]
    return description | {
        "classes": heads,
        "views": heads,
        "verifier": None,
        "tones": None,
        "feature": {"options": heads[0]["feature"], "package": heads[0]["feature_package"]},
    }


_STEPS = {1: _from_format_1}
