"""What works with no extra, and what the other commands then say."""

import json

from tests.helpers import QUICK_FLAGS, start, write_coco

WITHOUT_EXTRAS = """
import json, sys
for name in "av distributed flask matplotlib scipy skimage ziglang".split():
    sys.modules[name] = None
from brfkit import *
from brfkit.cli import main
print(json.dumps([main(line) for line in json.loads(sys.argv[1])]))
"""


def test_the_main_jobs_need_no_extra(tmp_path, scenes, monkeypatch):
    write_coco(scenes, tmp_path / "photos")
    (tmp_path / "clip.mp4").write_bytes(bytes(64))
    monkeypatch.chdir(tmp_path)
    working = [
        " ".join(["train photos -o m.brf", *QUICK_FLAGS]),
        "inspect photos --sheet sheet.png",
        "detect m.brf photos --draw drawn",
        "evaluate m.brf photos",
        "export m.brf -o m.onnx",
    ]
    refused = {
        "demo": "The demo needs the extra `demo`. Run: pip install scikit-image",
        "evaluate m.brf photos --report report.html": "A report needs the extra `reports`",
        "compare study.toml --out results": "A study needs the extra `reports`",
        "label photos": "Labelling needs the extra `label`. Run: pip install flask",
        "export m.brf -o m.so": "Native export needs the extra `native`. Run: pip install ziglang",
        "detect m.brf clip.mp4": "video needs the extra `video`. Run: pip install av",
    }
    lines = json.dumps([line.split() for line in [*working, *refused]])
    out, errors = (text.decode() for text in start("-c", WITHOUT_EXTRAS, lines).communicate())
    assert out.endswith(f"{[0] * len(working) + [1] * len(refused)}\n"), errors
    assert all(message in errors for message in refused.values())
    assert not (tmp_path / "results").exists()
