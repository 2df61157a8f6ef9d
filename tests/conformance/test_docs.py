import os
import re
import runpy
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import attrs
import numba
import numpy as np
import pytest

import brfkit
from brfkit.builtins import register_parts
from brfkit.features.hog import Hog
from brfkit.model.feature_kernel import fill_planes
from brfkit.plugin import scratch_for, using_parts
from brfkit.testing import checks_for

DOCS = Path(__file__).parents[2] / "docs"


def section(title):
    return (DOCS / "plugins.md").read_text("utf-8").split(f"\n## {title}")[1].split("\n## ")[0]


def listings(title):
    return re.findall(r"```(\w+)\n(.*?)```", section(title), re.DOTALL)


def follow(title, tmp_path):
    """Write a section's files and run its commands. Gives what each command printed."""
    site, output = tmp_path / "site", {}
    search_path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))

    def run(program, *arguments):
        command = [sys.executable, *(() if program == "python" else ("-m", program)), *arguments]
        if program == "pip":
            command += ["--no-deps", "--target", str(site)]
            command += ["--no-build-isolation", "--no-index"] if find_spec("hatchling") else []
        environment = os.environ | {"PYTHONPATH": search_path}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    for language, code in listings(title):
        if language == "sh":
            output |= {line: run(*shlex.split(line)) for line in code.splitlines()}
        else:
            file = tmp_path / code.partition("\n")[0].removeprefix("# ")
            file.parent.mkdir(exist_ok=True)
            file.write_text(code)
    return list(output.values())


def test_the_feature_tutorial_works_as_written(tmp_path):
    _, listed, checked, trained, exported = follow("Tutorial: a feature", tmp_path)
    assert "brfkit-edges" in listed
    assert "Differences between pixels" in listed
    assert f"{len(checks_for(Hog()))} passed" in checked
    assert float(re.search(r"AP: (\S+)", trained)[1]) > 0.9
    assert "Checked in onnxruntime" in " ".join(exported.split())


@pytest.mark.parametrize("cell", [2, 4])
def test_the_kernel_gives_the_tutorials_planes(tmp_path, monkeypatch, cell):
    (tmp_path / "brfkit_edges.py").write_text(listings("Tutorial: a feature")[1][1])
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": __name__}
    exec(listings("Giving a feature a kernel")[0][1], names)
    feature = names["CompiledEdges"]()
    image = np.random.default_rng(0).integers(150, size=(1, 26, 34), dtype=np.uint8)
    expected = feature.planes(image, cell)
    planes, kernel = np.zeros_like(expected), feature.kernel()
    compiled = numba.njit(lambda *given: fill_planes(*given))
    compiled(kernel, image, cell, planes, scratch_for(kernel, image, cell))
    np.testing.assert_array_equal(planes, expected)


def test_the_verifier_tutorial_works_as_written(tmp_path):
    (trained,) = follow("Tutorial: a verifier", tmp_path)
    assert float(re.search(r"AP: (\S+)", trained)[1]) > 0.9
    assert len(brfkit.load(tmp_path / "tiny.brf").verification.looks) == 2


def test_the_reference_lists_every_check():
    listed = re.findall(r"^\| [\w, ]+ \| `(\w+)` \|", section("Conformance"), re.MULTILINE)
    assert set(listed) == {check.name for part in register_parts() for check in checks_for(part())}


def test_the_options_page_is_up_to_date_whatever_is_installed():
    @attrs.frozen
    class Foreign(Hog):
        name = "foreign"

    script = runpy.run_path(str(DOCS / "make_options.py"))
    with using_parts(Foreign):
        assert script["PAGE"].read_text("utf-8") == script["page"](), "Run docs/make_options.py."
