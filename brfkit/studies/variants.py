"""The specs that a study compares."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from brfkit.errors import SpecError
from brfkit.studies.tables import (
    StudyTable,
    VariantTable,
    dotted,
    errors_at,
    listed,
    tables,
)
from brfkit.training.spec import Spec, load_spec, presets

BUDGETS = (
    "samples.negatives",
    "samples.mining_megapixels",
    "samples.megabytes",
    "validation.share",
)
"""Every variant takes these from the base spec, unless it sets one by name."""


@attrs.frozen
class Variant:
    name: str
    spec: Spec


def variants_of(table: StudyTable, home: Path) -> Iterator[Variant]:
    """Each listed variant, at each point of the grid."""

    def spec_from(source: Any, overrides: Mapping[str, Any]) -> Spec:
        is_file = isinstance(source, str) and source not in presets()
        return load_spec(home / source if is_file else source, overrides)

    base_overrides = dotted(table.set, "set")
    with errors_at("spec"):
        base = spec_from(table.spec, base_overrides)
    grid = {key: listed(values) for key, values in dotted(table.grid, "grid").items()}
    for key, values in grid.items():
        if not values:
            raise SpecError(f"grid.{key}: give at least one value.")
    given = [{"name": ""}] if table.variants is None else table.variants
    for variant, place in tables(VariantTable, given, "variants"):
        overrides = dotted(variant.set, f"{place}.set")
        for choice in itertools.product(*grid.values()):
            point = dict(zip(grid, choice, strict=True))
            words = [
                str(value) if key.endswith(".name") else f"{key}={value}"
                for key, value in point.items()
            ]
            name = ", ".join(filter(None, [variant.name, *words])) or "base"
            with errors_at(f"variant {name!r}"):
                start = base if variant.spec is None else spec_from(variant.spec, budgets_of(base))
                spec = load_spec(start, overrides | point)
            yield Variant(name, spec)


def budgets_of(spec: Spec) -> dict[str, Any]:
    options = dotted(spec.to_dict(), "spec")
    return {key: options[key] for key in BUDGETS}
