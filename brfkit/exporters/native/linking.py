"""Joining object files into a library, with the linkers in the ziglang package."""

import os
import subprocess
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

from brfkit.exporters.native.interface import function_names
from brfkit.exporters.native.targets import ARCHIVE, Target
from brfkit.plugin import ModelError, PluginError, require_extra

_ARCHIVE_FORMATS = {"macos": "darwin", "windows": "coff"}


def linker() -> Path:
    require_extra("native", "Native export", PluginError)
    return Path(str(resources.files("ziglang")), "zig")


def link(objects: Sequence[Path], prefix: str, target: Target, output: Path) -> None:
    """Write `output`, in the temporary folder of the objects. A DLL gets an import library too."""
    command = _command(prefix, target, output.name)
    _run([*command, *(path.name for path in objects)], target, output.parent)


def assemble_x86(code: str, target: Target, folder: Path) -> bytes:
    """An object file of LLVM code with inline assembly, which llvmlite reads only on x86 itself."""
    (folder / "code.ll").write_text(code)
    options = "-target", f"x86_64-{target.system}", "-mcpu=x86_64", "-O2", "-fPIC", "-g0"
    _run(["cc", *options, "-c", "code.ll", "-o", "code.o"], target, folder)
    return (folder / "code.o").read_bytes()


def _run(command: list[str], target: Target, folder: Path) -> None:
    caches = dict.fromkeys(["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], str(folder / "cache"))
    result = subprocess.run(
        [linker(), *command], cwd=folder, env=os.environ | caches, capture_output=True
    )
    if result.returncode:
        raise ModelError(
            f"The model could not be linked for {target}. If a symbol is missing, a feature's "
            "kernel allocates memory or calls a function of C's library.\n"
            + result.stderr.decode(errors="replace")[-2000:]
        )


def _command(prefix: str, target: Target, name: str) -> list[str]:
    # Without the folder, a linker could take a name such as "-v.so" or "@list.so" for an option.
    output = f"./{name}"
    functions, architecture = function_names(prefix), target.processor.architecture
    if name.lower().endswith(ARCHIVE):
        return ["ar", f"--format={_ARCHIVE_FORMATS.get(target.system, 'gnu')}", "rcsD", output]
    if target.system == "web":
        exports = [f"--export={own}" for own in [*functions, "__heap_base"]]
        return ["wasm-ld", "--no-entry", "--strip-all", "--stack-first", *exports, "-o", output]
    if target.system == "windows":
        exports = [f"/export:{own}" for own in functions]
        files = f"/out:{output}", f"/implib:./{Path(name).with_suffix('.lib')}"
        return ["lld-link", "/dll", "/noentry", "/nodefaultlib", "/Brepro", *exports, *files]
    command = ["build-lib", "-dynamic", "-fstrip", "-OReleaseSmall", f"-femit-bin={output}"]
    if target.system == "macos":
        naming = "-install_name", f"@rpath/{name}"
        return [*command, "-target", f"{architecture}-macos.11.0", "-fno-compiler-rt", *naming]
    command += [f"-fsoname={name}", "-z", "defs", "-target"]
    if architecture == "arm":
        # It has no instructions for 64-bit division, so the linker adds routines that any Pi runs.
        return [*command, "arm-linux-eabihf", "-mcpu", "arm1176jzf_s"]
    return [*command, f"{architecture}-linux-none", "-fno-compiler-rt"]
