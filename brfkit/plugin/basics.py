"""What any plugin needs: registration, options, errors and array types."""

from brfkit.errors import DataError, ModelError, PluginError, SpecError
from brfkit.parts.hookspecs import hookimpl
from brfkit.parts.options import option
from brfkit.parts.part import Part
from brfkit.parts.registry import using_parts
from brfkit.support.arrays import Array, Bytes, Floats, Rng

__all__ = [
    "Array",
    "Bytes",
    "DataError",
    "Floats",
    "ModelError",
    "Part",
    "PluginError",
    "Rng",
    "SpecError",
    "hookimpl",
    "option",
    "using_parts",
]
