"""The spec: which parts make a detector, and with what options."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import attrs

from brfkit.errors import SpecError, suggest
from brfkit.parts.options import build
from brfkit.parts.part import Part
from brfkit.parts.registry import installed, part_table
from brfkit.support.files import read_text
from brfkit.training.bootstrapping.contract import Bootstrap
from brfkit.training.settings import FitSpec
from brfkit.training.verifying.contract import Verifier


@attrs.frozen
class Spec(FitSpec):
    """A complete, checked recipe for training. Make one with `load_spec`."""

    bootstrap: Bootstrap
    verifier: Verifier

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """Every table with every option filled in."""
        tables = {name: getattr(self, name) for name in TABLES}
        return {
            name: part_table(value) if isinstance(value, Part) else attrs.asdict(value)
            for name, value in tables.items()
        }


type SpecSource = Spec | Mapping[str, Any] | str | os.PathLike[str]
_TYPES: dict[str, Any] = {field.name: field.type for field in attrs.fields(Spec)}
TABLES = dict(sorted(_TYPES.items(), key=lambda table: not issubclass(table[1], Part)))
"""The class of each table of a spec, the parts first."""


def presets() -> dict[str, str]:
    """The TOML text of each preset, by name."""
    files = resources.files("brfkit").joinpath("presets").iterdir()
    return {Path(file.name).stem: file.read_text("utf-8") for file in sorted(files, key=str)}


def load_spec(
    source: SpecSource = "default", overrides: Iterable[str] | Mapping[str, Any] = ()
) -> Spec:
    """A spec from a preset's name, a TOML file, a mapping or another spec.

    `overrides` are texts such as "learner.bits=7", or a mapping such as {"learner.bits": 7}.
    Overriding a part's name drops the options that the source gave the former part.
    """
    defaults = tomllib.loads(presets()["default"])
    tables = _tables(source)
    if not isinstance(overrides, Mapping):
        texts = [overrides] if isinstance(overrides, str) else overrides
        overrides = dict(map(_parse_override, texts))
    for path, value in sorted(overrides.items(), key=lambda item: not item[0].endswith(".name")):
        name, _, key = path.partition(".")
        _check_table_name(name)
        if not key:
            raise SpecError(f"{path}: name a table and a key, as in learner.bits=7.")
        table = defaults.get(name, {}) | tables.get(name, {})
        renamed = key == "name" and table.get("name") != value
        tables[name] = ({} if renamed else table) | {key: value}

    def create(name: str, cls: Any) -> Any:
        table = defaults.get(name, {}) | tables.get(name, {})
        return installed().create(cls, table) if issubclass(cls, Part) else build(cls, table, name)

    return Spec(**{name: create(name, cls) for name, cls in TABLES.items()})


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SpecError(f"{path} is not valid TOML: {error}.") from None


def _tables(source: SpecSource) -> dict[str, dict[str, Any]]:
    if isinstance(source, Spec):
        return source.to_dict()
    if isinstance(source, str) and source in presets():
        source = tomllib.loads(presets()[source])
    elif isinstance(source, str | os.PathLike):
        if not Path(source).is_file():
            raise SpecError(
                f"{source} is neither a file nor a preset. {suggest(source, presets())}"
            )
        source = read_toml(Path(source))
    if not isinstance(source, Mapping):
        raise SpecError(f"A spec is a preset's name, a file or a mapping, not {source!r}.")
    for name, table in source.items():
        _check_table_name(name)
        if not isinstance(table, Mapping):
            raise SpecError(f"{name}: expected a table such as [{name}], got {table!r}.")
    return {name: dict(table) for name, table in source.items()}


def _check_table_name(name: str) -> None:
    if name not in TABLES:
        raise SpecError(f"{name}: a spec has no such table. {suggest(name, TABLES)}")


def _parse_override(text: str) -> tuple[str, Any]:
    path, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise SpecError(f"{text!r}: write an override as table.key=value, as in learner.bits=7.")
    literal = value.lower() if value.lower() in ("true", "false") else value
    try:
        return path, tomllib.loads(f"value = {literal}")["value"]
    except tomllib.TOMLDecodeError:
        # People type .5 and 5., which TOML does not allow.
        return path, float(value) if re.fullmatch(r"[+-]?(\.\d+|\d+\.)", value) else value
