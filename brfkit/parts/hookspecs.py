"""The hook through which every plugin, built in or not, offers its parts."""

from collections.abc import Iterable

import pluggy

from brfkit.parts.part import Part

PROJECT = "brfkit"
hookimpl = pluggy.HookimplMarker(PROJECT)


@pluggy.HookspecMarker(PROJECT)
def register_parts() -> Iterable[type[Part]]:
    """The classes that this package provides. Each one's base class gives its kind."""
    raise NotImplementedError
