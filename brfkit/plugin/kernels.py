"""What compiled parts are written with: decorators, workspaces and SIMD vectors."""

from brfkit.kernels import simd
from brfkit.kernels.jit import bare_kernel, inlined, jitable, kernel
from brfkit.kernels.processor import BYTE_LANES
from brfkit.kernels.workspace import ALIGNMENT, flat, take

__all__ = [
    "ALIGNMENT",
    "BYTE_LANES",
    "bare_kernel",
    "flat",
    "inlined",
    "jitable",
    "kernel",
    "simd",
    "take",
]
