"""Finding parts by kind and name."""

import importlib
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from typing import Any, cast

import attrs
import pluggy

from brfkit.errors import PluginError, SpecError, suggest
from brfkit.parts import hookspecs
from brfkit.parts.options import build
from brfkit.parts.part import Part
from brfkit.version import __version__


@attrs.frozen
class Entry:
    """A part, and the installed package that provides it."""

    part: type[Part]
    provider: str
    version: str


class Registry:
    """The parts of a set of plugins. One that fails to load is noted in `failures`."""

    def __init__(self) -> None:
        self._manager = pluggy.PluginManager(hookspecs.PROJECT)
        self._manager.add_hookspecs(hookspecs)
        self.entries: list[Entry] = []
        self.failures: dict[str, str] = {}

    def add(self, plugin: object, provider: str, version: str) -> None:
        """Take the parts of a module or object that implements `register_parts`."""
        earlier = self._manager.get_plugins()
        self._manager.register(plugin)
        offers = self._manager.subset_hook_caller("register_parts", earlier)()
        parts = [part for offer in offers for part in offer]
        for part in parts:
            _check_part(part)
        self.entries += [Entry(part, provider, version) for part in parts]

    def add_installed(self) -> None:
        for point in sorted(entry_points(group=hookspecs.PROJECT), key=lambda point: point.name):
            provider, version = (point.dist.name, point.dist.version) if point.dist else ("", "")
            try:
                self.add(point.load(), provider, version)
            except Exception as error:
                self.failures[provider or point.name] = f"{type(error).__name__}: {error}"

    def of_kind(self, kind: type[Part]) -> list[Entry]:
        return [entry for entry in self.entries if issubclass(entry.part, kind)]

    def find(self, kind: type[Part], name: object) -> Entry:
        offered = self.of_kind(kind)
        matches = [entry for entry in offered if entry.part.name == name]
        if len(matches) > 1:
            providers = " and ".join(entry.provider for entry in matches)
            raise PluginError(f"{providers} each provide the {kind.kind} {name!r}. Uninstall one.")
        if not matches:
            hint = suggest(name, [entry.part.name for entry in offered])
            for provider, failure in self.failures.items():
                hint += f" The plugin {provider} failed to load ({failure})."
            raise SpecError(f"{kind.kind}.name: there is no {kind.kind} {name!r}. {hint}")
        return matches[0]

    def create[P: Part](self, kind: type[P], table: Mapping[str, Any]) -> P:
        """A part from a table that holds its `name` and options."""
        options = {key: value for key, value in table.items() if key != "name"}
        return cast(P, build(self.find(kind, table.get("name")).part, options, kind.kind))


def part_table(part: Part) -> dict[str, Any]:
    """The table from which `Registry.create` makes this part again."""
    return {"name": part.name, **attrs.asdict(part)}  # type: ignore[arg-type]


@cache
def installed() -> Registry:
    """The built-in parts, and those of every package with a `brfkit` entry point."""
    registry = Registry()
    registry.add(importlib.import_module("brfkit.builtins"), hookspecs.PROJECT, __version__)
    registry.add_installed()
    return registry


@contextmanager
def using_parts(*parts: type[Part]) -> Iterator[None]:
    """Offer parts for the length of a `with` block, without packaging them."""
    for part in parts:
        _check_part(part)
    entries = [Entry(part, part.__module__, "") for part in parts]
    installed().entries += entries
    try:
        yield
    finally:
        for entry in entries:
            installed().entries.remove(entry)


def _check_part(part: Any) -> None:
    if not (inspect.isclass(part) and issubclass(part, Part) and hasattr(part, "kind")):
        raise PluginError(f"{part!r} is not a subclass of Feature, Learner or another contract.")
    if not isinstance(getattr(part, "name", None), str) or not attrs.has(part):
        raise PluginError(f"{part.__name__} needs a `name` and the decorator @attrs.frozen.")
    if inspect.isabstract(part):
        missing = ", ".join(sorted(getattr(part, "__abstractmethods__", ())))
        raise PluginError(f"{part.__name__} does not implement {missing}.")
