"""The manual's examples, run in order as a reader would."""

import re
import shlex
from pathlib import Path

import numpy as np

from brfkit.testing import generated_scenes
from tests.helpers import crops_of, write_coco, write_images
from tests.media.clips import write_clip

ROOT = Path(__file__).parents[1]


def test_examples_run(run, scenes, unseen_scenes, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_coco(scenes, tmp_path / "photos")
    write_coco(unseen_scenes, tmp_path / "test-photos")
    write_images([example.image for example in unseen_scenes], tmp_path / "new-photos")
    write_images(crops_of(scenes), tmp_path / "faces")
    write_images([e.image for e in generated_scenes(6, 8, objects=0)], tmp_path / "scenery")
    write_clip(tmp_path / "belt.mp4", [np.dstack([e.image] * 3) for e in unseen_scenes])
    printed = ""
    for page in "getting-started.md", "media.md", "deployment.md":
        for language, code in re.findall(
            r"```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S
        ):
            if language == "toml":
                Path(code.split()[1]).write_text(code)
            elif language == "python":
                exec(code, {})
                printed += capsys.readouterr().out
            else:
                for line in code.splitlines():
                    status, _, errors = run(*shlex.split(line, comments=True)[1:])
                    assert status == 0, f"{line}\n{errors}"
    assert "['face', 'face']" in printed
    assert "data:image/" in Path("report.html").read_text("utf-8")


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^.*bin/pytest.*$", (ROOT / "README.md").read_text("utf-8"), re.M)
    assert command in (ROOT / ".ci" / "run").read_text()
