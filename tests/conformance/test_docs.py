import os
import re
import runpy
import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import attrs

from brfkit.builtins import register_parts
from brfkit.features.hog import Hog
from brfkit.plugin import using_parts
from brfkit.testing import checks_for

DOCS = Path(__file__).parents[2] / "docs"


def section(title):
    return (DOCS / "plugins.md").read_text("utf-8").split(f"\n## {title}")[1].split("\n## ")[0]


def test_the_tutorial_works_as_written(tmp_path):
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

    for language, code in re.findall(r"```(\w+)\n(.*?)```", section("Tutorial"), re.DOTALL):
        if language == "sh":
            output |= {line: run(*shlex.split(line)) for line in code.splitlines()}
        else:
            file = tmp_path / code.partition("\n")[0].removeprefix("# ")
            file.parent.mkdir(exist_ok=True)
            file.write_text(code)

    _, listed, checked, trained, exported = output.values()
    assert "brfkit-edges" in listed
    assert "Differences between pixels" in listed
    assert f"{len(checks_for(Hog()))} passed" in checked
    assert float(re.search(r"AP: (\S+)", trained)[1]) > 0.9
    assert "Checked in onnxruntime" in " ".join(exported.split())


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
