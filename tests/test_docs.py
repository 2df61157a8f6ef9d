"""The manual's reference pages, with their examples run in order as a reader would."""

import re
from pathlib import Path

from brfkit.testing import generated_scenes
from tests.helpers import crops_of, write_coco, write_images
from tests.manual import ROOT, anchor_of, follow, write_belt_clip


def test_examples_run(run, scenes, unseen_scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_coco(scenes, tmp_path / "photos")
    write_coco(unseen_scenes, tmp_path / "test-photos")
    write_images([example.image for example in unseen_scenes], tmp_path / "new-photos")
    write_images(crops_of(scenes), tmp_path / "faces")
    write_images([e.image for e in generated_scenes(6, 8, objects=0)], tmp_path / "scenery")
    write_belt_clip(unseen_scenes)
    pages = "getting-started.md", "media.md", "deployment.md"
    printed = "".join(follow((ROOT / "docs" / page).read_text("utf-8"), run) for page in pages)
    assert "['face', 'face']" in printed
    assert "data:image/" in Path("report.html").read_text("utf-8")


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in map(anchor_of, headings), f"{page.name} links to {file}#{anchor}"


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^.*bin/pytest.*$", (ROOT / "README.md").read_text("utf-8"), re.M)
    assert command in (ROOT / ".ci" / "run").read_text()
