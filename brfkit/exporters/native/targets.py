"""The processors and systems that a model can be exported for."""

import sys
from typing import NamedTuple

from brfkit.plugin import SpecError, processor


class Level(NamedTuple):
    """One instruction set: LLVM's name for a processor, and the extensions that are used."""

    cpu: str
    features: str = ""


class Processor(NamedTuple):
    """architecture: as kernels name it. machine, abi: the ends of LLVM's triple.

    levels: with several, best first, the library holds each and chooses as it runs.
    """

    architecture: str
    machine: str
    levels: tuple[Level, ...]
    systems: tuple[str, ...]
    abi: str = ""


X86_V1 = Level("x86-64", "+sse2")
X86_V2 = Level("x86-64-v2", "+ssse3,+sse4.2,+popcnt")
X86_V3 = Level("x86-64-v3", f"{X86_V2.features},+avx2,+bmi,+bmi2,+fma,+f16c,+lzcnt,+movbe")
X86_V4 = Level("x86-64-v4", f"{X86_V3.features},+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl")
X86_VBMI = Level("x86-64-v4", f"{X86_V4.features},+avx512vbmi,+avx512vnni")

_WASM = Level("mvp", "+simd128,+sign-ext,+nontrapping-fptoint,+bulk-memory")

_DESKTOPS = "linux", "macos", "windows"


def _x86(*levels: Level) -> Processor:
    return Processor("x86_64", "x86_64", levels, _DESKTOPS)


def _cortex_m(cpu: str, machine: str, abi: str, features: str = "") -> Processor:
    return Processor("arm", machine, (Level(cpu, features),), ("none",), abi)


PROCESSORS = {
    "x86-64": _x86(X86_VBMI, X86_V3, X86_V2, X86_V1),
    "x86-64-v1": _x86(X86_V1),
    "x86-64-v2": _x86(X86_V2),
    "x86-64-v3": _x86(X86_V3),
    "x86-64-v4": _x86(X86_V4),
    "x86-64-vbmi": _x86(X86_VBMI),
    "aarch64": Processor("aarch64", "aarch64", (Level("generic", "+neon"),), _DESKTOPS),
    "aarch64-dotprod": Processor(
        "aarch64", "aarch64", (Level("generic", "+neon,+dotprod"),), _DESKTOPS
    ),
    "armv7": Processor("arm", "armv7a", (Level("generic", "+neon"),), ("linux",), "gnueabihf"),
    "armv6": Processor("arm", "armv6", (Level("arm1176jzf-s"),), ("linux",), "gnueabihf"),
    "cortex-m0": _cortex_m("cortex-m0", "thumbv6m", "eabi", "+strict-align"),
    "cortex-m3": _cortex_m("cortex-m3", "thumbv7m", "eabi"),
    "cortex-m4": _cortex_m("cortex-m4", "thumbv7em", "eabihf"),
    # Many have no double-precision unit.
    "cortex-m7": _cortex_m("cortex-m7", "thumbv7em", "eabihf", "-fp64"),
    "cortex-m33": _cortex_m("cortex-m33", "thumbv8m.main", "eabihf"),
    "wasm32": Processor("wasm32", "wasm32", (_WASM,), ("web",)),
}

SYSTEM_OF_SUFFIX = {".so": "linux", ".dylib": "macos", ".dll": "windows", ".wasm": "web"}
ARCHIVE = ".a"

HOST_SYSTEM = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)

_TRIPLES = {
    "linux": "unknown-linux",
    "macos": "apple-macosx11.0",
    "windows": "w64-windows",
    "none": "unknown-none",
    "web": "unknown-unknown",
}


class Target(NamedTuple):
    name: str
    processor: Processor
    system: str

    def __str__(self) -> str:
        return f"{self.name}-{self.system}" if self.system in _DESKTOPS else self.name

    @property
    def triple(self) -> str:
        abi = self.processor.abi or ("gnu" if self.system in ("linux", "windows") else "")
        return "-".join(filter(None, [self.processor.machine, _TRIPLES[self.system], abi]))

    @property
    def pointer_bits(self) -> int:
        return 32 if self.processor.architecture in ("arm", "wasm32") else 64

    @property
    def runs_here(self) -> bool:
        """Whether this process could load it as a shared library."""
        needed = processor.enabled(self.processor.levels[-1].features) - {"neon"}
        here = self.processor.architecture, self.system
        return here == (processor.ARCHITECTURE, HOST_SYSTEM) and needed <= processor.FEATURES


def choose_target(suffix: str, asked: str | None) -> Target:
    """The target for a file's suffix and a name such as "aarch64" or "aarch64-macos"."""
    if asked is None:
        asked = "wasm32" if suffix == ".wasm" else processor.ARCHITECTURE
    # These are the spellings that `uname` prints.
    name = asked.lower().replace("x86_64", "x86-64").replace("arm64", "aarch64")
    first, _, last = name.rpartition("-")
    name, system = (first, last) if last in _DESKTOPS else (name, None)
    if name not in PROCESSORS:
        raise SpecError(
            f"target: there is no {asked!r}. The targets are {', '.join(PROCESSORS)}. "
            "For a .a file, add -linux, -macos or -windows to name another system."
        )
    systems = PROCESSORS[name].systems
    if system is not None and system not in systems:
        raise SpecError(f"target: {name} does not run {system}. Give just {name}.")
    systems = (system,) if system else systems
    suffixes = [own for own, its in SYSTEM_OF_SUFFIX.items() if its in systems]
    suffixes += [ARCHIVE] * ("web" not in systems)
    if suffix not in suffixes:
        raise SpecError(f"target: {asked} is written as {' or '.join(suffixes)}, not {suffix}.")
    usual = HOST_SYSTEM if HOST_SYSTEM in systems else systems[0]
    return Target(name, PROCESSORS[name], SYSTEM_OF_SUFFIX.get(suffix, usual))
