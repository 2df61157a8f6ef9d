"""Other processors and other installations, each in a process of its own."""

import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import brfkit
from brfkit.kernels.simd import BYTE_LANES
from tests.helpers import QUICK

ARM_PYTHON = os.environ.get("BRFKIT_ARM_PYTHON")

SCRIPT = """
import numpy, brfkit
from brfkit.kernels.simd import BYTE_LANES
found = brfkit.load("model.brf").detect(numpy.load("image.npy"), 0)
print(brfkit.__file__, BYTE_LANES, found.boxes.tolist(), found.scores.tolist())
"""


def run_elsewhere(folder, detector, image, **environment):
    detector.save(folder / "model.brf")
    np.save(folder / "image.npy", image)
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    found = detector.detect(image, 0)
    home, lanes, results = result.stdout.strip().split(maxsplit=2)
    assert results == f"{found.boxes.tolist()} {found.scores.tolist()}"
    return Path(home), int(lanes)


def x86_with(features):
    is_x86 = platform.machine() == "x86_64"
    return {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features} if is_x86 else {}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Unix permissions")
def test_the_same_with_no_avx_in_a_read_only_install_with_no_home(
    detector, unseen_scenes, tmp_path
):
    """These share a test, since each would compile the whole pipeline."""
    package = tmp_path / "brfkit"
    shutil.copytree(Path(brfkit.__file__).parent, package, ignore=shutil.ignore_patterns("__py*"))
    # A file where each cache folder should be stops root too, which permissions would not.
    for folder in [package, *(path for path in package.rglob("*") if path.is_dir())]:
        (folder / "__pycache__").touch()
    nowhere = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": ""}
    settings = nowhere | x86_with("+sse2")
    home, lanes = run_elsewhere(tmp_path, detector, unseen_scenes.examples[0].image, **settings)
    assert (home.parent, lanes) == (package, 16)
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.skipif(BYTE_LANES <= 32, reason="this processor has nothing wider")
def test_avx2_gives_the_same(detector, unseen_scenes, tmp_path):
    image = unseen_scenes.examples[0].image
    assert run_elsewhere(tmp_path, detector, image, **x86_with("+avx2"))[1] == 32


ARM_SCRIPT = """
import json, platform, sys, numpy, brfkit
from brfkit.testing import generated_scenes
brfkit.train(generated_scenes(10, seed=1), json.loads(sys.argv[1]), threads=1).save("model.brf")
detector = brfkit.load("model.brf")
found = [detector.detect(image, 0, threads=1) for image in numpy.load("images.npy")]
print(json.dumps([platform.machine(), [(f.boxes.tolist(), f.scores.tolist()) for f in found]]))
"""


@pytest.mark.skipif(not ARM_PYTHON, reason="needs BRFKIT_ARM_PYTHON, as .ci/arm-python makes it")
def test_arm_trains_and_detects_as_this_processor_does(unseen_scenes, tmp_path):
    images = [example.image for example in unseen_scenes]
    np.save(tmp_path / "images.npy", images)
    # Emulated, LLVM is slow. This level still selects every instruction that users' level does.
    settings = {"NUMBA_OPT": "1", "NUMBA_CACHE_DIR": str(tmp_path), "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(
        [ARM_PYTHON, "-c", ARM_SCRIPT, json.dumps(QUICK)],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    machine, found = json.loads(result.stdout)
    assert machine == "aarch64"
    detector = brfkit.load(tmp_path / "model.brf")
    for image, (boxes, scores) in zip(images, found, strict=True):
        expected = detector.detect(image, 0)
        np.testing.assert_allclose(np.reshape(boxes, (-1, 4)), expected.boxes, rtol=0, atol=1e-6)
        np.testing.assert_allclose(scores, expected.scores, rtol=0, atol=1e-9)
    assert brfkit.evaluate(detector, unseen_scenes).overall.ap > 0.9
