"""The installed parts, settings and presets."""

import inspect
from typing import Any

from brfkit.contracts import KINDS, Part
from brfkit.options import describe
from brfkit.registry import installed
from brfkit.spec import TABLES, presets


def describe_plugins() -> dict[str, Any]:
    def documented(cls: type) -> dict[str, Any]:
        return {"doc": (inspect.getdoc(cls) or "").partition("\n")[0], "options": describe(cls)}

    parts = [
        {"kind": kind.kind, "name": entry.part.name, "provider": entry.provider}
        | {"version": entry.version}
        | documented(entry.part)
        for kind in KINDS
        for entry in installed().of_kind(kind)
    ]
    settings = [
        {"name": name} | documented(cls)
        for name, cls in TABLES.items()
        if not issubclass(cls, Part)
    ]
    failures = installed().failures
    return {"parts": parts, "settings": settings, "presets": list(presets()), "failures": failures}
