import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import brfkit
from brfkit.testing import generated_scenes
from tests.runtime.random_models import verified_detector

PAGE = Path(__file__).parents[2] / "docs" / "browser"
CHROMIUM = shutil.which("chromium")


@pytest.mark.skipif(
    not (CHROMIUM and (PAGE / "node_modules").is_dir()),
    reason="needs chromium, and `npm install` in docs/browser",
)
@pytest.mark.parametrize("has_angles", [False, True])
def test_the_page_finds_brfkits_own_boxes(detector, tmp_path, has_angles):
    from playwright.sync_api import sync_playwright

    image = generated_scenes(1, seed=3, size=(300, 480), objects=6).examples[0].image
    if has_angles:
        detector, image = verified_detector(np.random.default_rng(2), "axis"), image[:60, :80]
    Image.fromarray(image).save(tmp_path / "picture.png")
    brfkit.export(detector, tmp_path / "model.onnx")
    handler = partial(SimpleHTTPRequestHandler, directory=PAGE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.set_input_files("#model", tmp_path / "model.onnx")
        page.set_input_files("#picture", tmp_path / "picture.png")
        page.get_by_text(re.compile("Found|Failed")).wait_for(timeout=120_000)
        status, lines = page.inner_text("#status"), page.locator("li").all_inner_texts()
        page.screenshot(path=tmp_path / "page.png")
        server.shutdown()

    expected = detector.detect(image)
    assert len(expected) >= 6
    assert status.startswith(f"Found {len(expected)} ")
    shown = np.array([re.findall(r"-?\d+\.\d+", line) for line in lines], float)
    np.testing.assert_allclose(shown[:, 0], expected.scores, atol=1e-5)
    np.testing.assert_allclose(shown[:, 1:], expected.boxes, atol=0.01)
