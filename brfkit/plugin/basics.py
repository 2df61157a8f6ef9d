"""What any plugin needs: options, errors, array types and kernels."""

from brfkit.errors import DataError, ModelError, PluginError, SpecError, suggest
from brfkit.exchange import Exported, ExportRequest
from brfkit.kernels.jit import inlined, kernel
from brfkit.parts.hookspecs import hookimpl
from brfkit.parts.options import option
from brfkit.parts.part import Part
from brfkit.parts.registry import using_parts
from brfkit.support.arrays import Array, Bytes, Floats, Rng

__all__ = [
    "Array",
    "Bytes",
    "DataError",
    "ExportRequest",
    "Exported",
    "Floats",
    "ModelError",
    "Part",
    "PluginError",
    "Rng",
    "SpecError",
    "hookimpl",
    "inlined",
    "kernel",
    "option",
    "suggest",
    "using_parts",
]
