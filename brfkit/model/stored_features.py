"""A feature as a model file names it: by its options, and the package that provides it."""

from typing import Any

from brfkit.errors import PluginError
from brfkit.model.feature import Feature
from brfkit.parts.registry import installed, part_table


def feature_named(name: str, **options: Any) -> Feature:
    """An installed feature, as a spec would give it."""
    return installed().create(Feature, {"name": name, **options})


def describe_feature(feature: Feature) -> dict[str, Any]:
    package = installed().find(Feature, feature.name).provider
    return {"options": part_table(feature), "package": package}


def create_feature(table: Any) -> Feature:
    registry, name, package = installed(), table["options"]["name"], table["package"]
    if all(entry.part.name != name for entry in registry.of_kind(Feature)):
        failure = registry.failures.get(package)
        remedy = f"It failed to load: {failure}" if failure else "Install that package."
        raise PluginError(f"the model needs the feature {name!r} from {package!r}. {remedy}")
    return registry.create(Feature, table["options"])
