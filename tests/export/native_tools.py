"""Building and running programs round an exported library, on this processor or an emulated one."""

import os
import platform
import shutil
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

import attrs
import numpy as np
import pytest

import brfkit
from brfkit.exporters.native.interface import BOX
from brfkit.exporters.native.running import detections_of
from brfkit.plugin import same_detections
from tests.runtime.random_models import random_image

EXAMPLES = Path(__file__).parents[2] / "examples"
STRICT = "-std=gnu99", "-O1", "-Wall", "-Wextra", "-Werror", "-trigraphs"
NO_PIXELS, NO_WORKSPACE, NO_BOXES = 1, 2, 4

AWKWARD_LABELS = (
    '"}; */ #error \\',
    "</script>${process.exit(9)}`'\u2028??/\n%s",
    "Größe 7 螺栓\x017",
)


def needs(*programs):
    is_met = (platform.machine(), platform.system()) == ("x86_64", "Linux")
    is_met = is_met and all(map(shutil.which, programs))
    return pytest.mark.skipif(not is_met, reason=f"needs x86-64 Linux with {', '.join(programs)}")


def scene():
    return random_image(np.random.default_rng(0), 120, 160)


def choosy(detector):
    """The detector with operating points that leave a few boxes in the scene."""
    threshold = float(detector.detect(scene(), 0).scores[15])
    calibrations = (attrs.evolve(own, threshold=threshold) for own in detector.calibrations)
    return attrs.evolve(detector, calibrations=tuple(calibrations))


def exported_once(tmp_path_factory, key, detector, name, target=None):
    """An export takes many seconds, so all tests share it, in whichever process they run."""
    import fcntl

    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / key
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / name).exists():
            (folder / "note").write_text(brfkit.export(detector, folder / name, target=target))
    return folder / name


def output_of(*command, **options):
    result = subprocess.run([*map(str, command)], capture_output=True, timeout=300, **options)
    assert result.returncode == 0, (result.returncode, result.stderr.decode())
    return result.stdout


class Machine(NamedTuple):
    compiler: str = "gcc"
    emulator: tuple[str, ...] = ()

    def build(self, source, folder, *libraries):
        """The command that runs a C program. Nothing is linked with it but the libraries."""
        program = folder / source.stem
        places = [
            flag for own in libraries for flag in (f"-I{own.parent}", f"-Wl,-rpath,{own.parent}")
        ]
        output_of(self.compiler, *STRICT, *places, source, *libraries, "-o", program)
        return *self.emulator, program


def arm(triple, emulator, cpu):
    return Machine(f"{triple}-gcc", (emulator, "-cpu", cpu, "-L", f"/usr/{triple}"))


class Job(NamedTuple):
    """One call of the library. spare_bytes: of workspace, beyond the least."""

    height: int
    width: int
    row_bytes: int
    channels: int
    pixels: bytes
    capacity: int = 10_000
    nulls: int = 0
    at_end: bool = True
    spare_bytes: int = 0
    threshold: float = 0

    @classmethod
    def of(cls, image, gap=0, **options):
        """gap: bytes between rows. There are none after the last."""
        height, width, channels = np.atleast_3d(image).shape
        rows = np.pad(image.reshape(height, -1), ((0, 0), (0, gap)), constant_values=201)
        pixels = rows.tobytes()[: rows.size - gap]
        return cls(height, width, rows.shape[1], channels, pixels, **options)

    def packed(self):
        numbers = *self[:4], self.capacity, self.nulls, self.at_end, len(self.pixels)
        return struct.pack("<9if", *numbers, self.spare_bytes, self.threshold) + self.pixels


def guarded_program(machine, folder, library):
    return machine.build(Path(__file__).with_name("native_guarded.c"), folder, library)


def run_jobs(program, jobs, labels):
    """For each job, what the library returned and the detections that it wrote."""
    output, results = output_of(*program, input=b"".join(job.packed() for job in jobs)), []
    for job in jobs:
        (count,) = struct.unpack_from("<i", output)
        boxes = np.frombuffer(output, BOX, max(min(count, job.capacity), 0), 4)
        results.append((count, detections_of(boxes, labels)))
        output = output[4 + boxes.nbytes :]
    return results


def assert_agrees(program, detector, images):
    """Each image is given twice: against the guard page before it, and the one after it."""
    jobs = [
        Job.of(image, gap=3 * at_end, at_end=at_end, spare_bytes=0 if at_end else 50_001)
        for image in images
        for at_end in (False, True)
    ]
    results = run_jobs(program, jobs, detector.labels)
    for number, (count, found) in enumerate(results):
        image = images[number // 2]
        expected = detector.detect(image[..., :3] if image.ndim == 3 else image, 0)
        assert count == len(expected) and same_detections(found, expected), image.shape
    assert sum(count for count, _ in results) > 10


def assert_printed(lines, expected):
    """Lines of x1, y1, x2, y2, score and label, as the examples print them."""
    rows = [line.split(maxsplit=5) for line in lines]
    assert len(rows) and [row[5] for row in rows] == expected.labels.tolist()
    figures = np.column_stack([expected.boxes, expected.scores])
    np.testing.assert_allclose(np.array([row[:5] for row in rows], float), figures, atol=0.002)
