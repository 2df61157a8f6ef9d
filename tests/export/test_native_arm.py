"""Libraries for Arm, each linked into a C program and run under QEMU, and for other systems."""

import re
import sys

import numpy as np
import pytest
from PIL import Image

import brfkit
from tests.export.native_tools import (
    EXAMPLES,
    STRICT,
    arm,
    assert_agrees,
    assert_printed,
    guarded_program,
    needs,
    output_of,
    scene,
)

ARM64 = "aarch64-linux-gnu", "qemu-aarch64-static"
ARM32 = "arm-linux-gnueabihf", "qemu-arm-static"


@needs(*(f"{ARM64[0]}-gcc", ARM64[1]), *(f"{ARM32[0]}-gcc", ARM32[1]))
@pytest.mark.parametrize(
    ("target", "name", "machine"),
    [
        ("aarch64", "model.so", arm(*ARM64, "cortex-a53")),
        ("aarch64-dotprod", "model.a", arm(*ARM64, "cortex-a76")),
        ("armv7", "model.so", arm(*ARM32, "cortex-a7")),
    ],
)
def test_arm_linux(verified, odd_images, tmp_path, target, name, machine):
    library = tmp_path / name
    assert "not checked" in brfkit.export(verified, library, target=target)
    assert_agrees(guarded_program(machine, tmp_path, library), verified, odd_images)

    example = machine.build(EXAMPLES / "c" / "detect.c", tmp_path, library)
    image = scene()[:60]
    Image.fromarray(image).save(tmp_path / "image.pgm")
    printed = output_of(*example, input=(tmp_path / "image.pgm").read_bytes())
    assert_printed(printed.decode().splitlines(), verified.detect(image))


@needs("qemu-system-arm")
def test_the_cortex_m_example(detector, unseen_scenes, tmp_path):
    brfkit.export(detector, tmp_path / "model.a", target="cortex-m4")
    images, example = [own.image for own in unseen_scenes], EXAMPLES / "cortex-m"
    (tmp_path / "frames.raw").write_bytes(np.array(images).tobytes())
    compiler = sys.executable, "-m", "ziglang", "cc", *STRICT, "-ffreestanding", "-I."
    target = "-target", "thumb-freestanding-eabihf", "-mcpu=cortex_m4+vfp4d16sp"
    files = example / "main.c", example / "mps2.c", "model.a", "-T", example / "mps2.ld"
    output_of(*compiler, *target, *files, "-o", "main.elf", cwd=tmp_path)
    board = "qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-kernel", "main.elf"
    console = "-chardev", "file,id=out,path=console", "-semihosting-config", "enable=on,chardev=out"
    output_of(*board, *console, cwd=tmp_path)

    first, *frames = re.split(r"frame \d+ found \d+ \n", (tmp_path / "console").read_text())
    assert re.fullmatch(r"workspace \d+ bytes\n", first)
    for lines, image in zip(frames, images, strict=True):
        assert_printed(lines.splitlines(), detector.detect(image))


@pytest.mark.parametrize(
    ("name", "target", "start", "companions"),
    [
        ("2 größe-v1.dll", "x86-64-v3", b"MZ", {".h", ".lib"}),
        ("-v1.dylib", "arm64", b"\xcf\xfa\xed\xfe\x0c\0\0\1", {".h"}),
    ],
)
def test_other_systems_link(detector, tmp_path, name, target, start, companions):
    """They cannot be run here. The linker at least finds every symbol within the library."""
    brfkit.export(detector, library := tmp_path / name, target=target)
    assert {path.suffix for path in tmp_path.glob(f"{library.stem}.*")} == {
        library.suffix,
        *companions,
    }
    (function,) = re.findall(
        rb"int32_t (model_\w+v1_detect)\(", library.with_suffix(".h").read_bytes()
    )
    assert library.read_bytes().startswith(start) and function in library.read_bytes()
