"""The processor that kernels are compiled for."""

from llvmlite import binding
from numba.core import config
from numba.core.codegen import get_host_cpu_features

ARCHITECTURE = binding.get_process_triple().partition("-")[0].replace("arm64", "aarch64")

_LISTED = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
FEATURES = frozenset(name[1:] for name in _LISTED.split(",") if name.startswith("+"))
"""Instruction set extensions, by LLVM's names."""

BYTE_LANES = 64 if "avx512vbmi" in FEATURES else 32 if "avx2" in FEATURES else 16
"""Bytes in a vector register."""
