"""The installed parts, settings and presets."""

import inspect
from typing import Any

from brfkit.parts.options import describe
from brfkit.parts.part import Part
from brfkit.parts.registry import installed
from brfkit.training.spec import TABLES, presets


def describe_plugins() -> dict[str, Any]:
    def documented(cls: type) -> dict[str, Any]:
        return {"doc": (inspect.getdoc(cls) or "").partition("\n")[0], "options": describe(cls)}

    entries = installed().entries
    kinds = dict.fromkeys(entry.part.kind for entry in entries)
    parts = [
        {"kind": kind, "name": entry.part.name, "provider": entry.provider}
        | {"version": entry.version}
        | documented(entry.part)
        for kind in kinds
        for entry in entries
        if entry.part.kind == kind
    ]
    settings = [
        {"name": name} | documented(cls)
        for name, cls in TABLES.items()
        if not issubclass(cls, Part)
    ]
    failures = installed().failures
    return {"parts": parts, "settings": settings, "presets": list(presets()), "failures": failures}
