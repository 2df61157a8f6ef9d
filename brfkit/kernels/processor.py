"""The processor that kernels are compiled for."""

import os

from llvmlite import binding
from numba.core import config
from numba.core.codegen import get_host_cpu_features

OTHER_PROCESSOR = "BRFKIT_OTHER_PROCESSOR"
"""An environment variable, such as "aarch64,+neon". Export sets it for a process that only
translates kernels for that processor, and never runs them."""


def enabled(listed: str) -> frozenset[str]:
    """The extensions that a list such as "+avx2,-avx512f" switches on."""
    return frozenset(name[1:] for name in listed.split(",") if name.startswith("+"))


_HOST = binding.get_process_triple().partition("-")[0].replace("arm64", "aarch64")
_LISTED = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

ARCHITECTURE, _, _LISTED = os.environ.get(OTHER_PROCESSOR, f"{_HOST},{_LISTED}").partition(",")

FEATURES = enabled(_LISTED)
"""Instruction set extensions, by LLVM's names."""

_HAS_VECTORS = ARCHITECTURE != "arm" or "neon" in FEATURES

BYTE_LANES = 64 if "avx512vbmi" in FEATURES else 32 if "avx2" in FEATURES else 16
"""Bytes in a vector register, or in a plain one if the processor has no other kind."""
if not _HAS_VECTORS:
    BYTE_LANES = 4
