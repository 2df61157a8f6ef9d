"""WebAssembly, in Node and on a browser's camera."""

import json
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import attrs
import numpy as np
import pytest

from brfkit.exporters.native.running import detect_in_node
from brfkit.plugin import same_detections
from tests.export.native_tools import (
    AWKWARD_LABELS,
    EXAMPLES,
    choosy,
    exported_once,
    needs,
    output_of,
    scene,
)
from tests.runtime.random_models import random_image, verified_detector

pytestmark = needs("node")


@pytest.fixture(scope="module")
def model():
    detector = choosy(verified_detector(np.random.default_rng(2), "heading"))
    return attrs.evolve(detector, labels=AWKWARD_LABELS)


@pytest.fixture(scope="module")
def module(model, tmp_path_factory):
    path = exported_once(tmp_path_factory, "web", model, "it's #1 ${x}%20.wasm")
    return path.with_suffix(".mjs")


def in_node(module, script):
    start = f"const {{load}} = await import({json.dumps(module.as_uri())});"
    return json.loads(output_of("node", "--input-type=module", "--eval", start + script))


def test_node_gives_brfkits_detections(module, model, odd_images):
    """The last image overflows the first workspace and the first list of boxes."""
    assert "Checked in Node" in (module.parent / "note").read_text()
    images = [*odd_images, random_image(np.random.default_rng(0), 900, 900)]
    found = detect_in_node(module, images, 0)
    expected = [model.detect(own[..., :3] if own.ndim == 3 else own, 0) for own in images]
    assert all(map(same_detections, found, expected, strict=True)) and len(found[-1]) > 1024


def test_it_loads_from_bytes_a_path_or_a_url(module):
    wasm = module.with_suffix(".wasm")
    script = f"""
        const path = {json.dumps(str(wasm))}, url = {json.dumps(wasm.as_uri())};
        const bytes = (await import('node:fs')).readFileSync(path);
        const sources = [path, url, new URL(url), bytes, new Uint8Array(bytes).buffer];
        const detectors = await Promise.all(sources.map(source => load(source)));
        console.log(JSON.stringify(detectors.map(detector => detector.labels)));"""
    assert in_node(module, script) == [list(AWKWARD_LABELS)] * 5


def test_bad_arguments_throw(module):
    script = """
        const {detect} = await load(), data = new Uint8Array(24);
        const calls = [
          [{data, width: 5, height: 2}], [{data, width: 6, height: 2}], [{data}],
          [{data, width: -3, height: -2}], [{data, width: 1.5, height: 4}],
          [{data: new Uint8Array(70000), width: 70000, height: 1}],
          [{data, width: 3, height: 2}, NaN], [{data, width: 3, height: 2}, 50],
          [{data: new Float32Array(24), width: 3, height: 2}], [{data, width: 3, height: 2}, null],
        ];
        console.log(JSON.stringify(calls.map(call => {
          try { return detect(...call); } catch (error) { return error.name; }
        })));"""
    assert in_node(module, script) == ["RangeError"] * 8 + ["TypeError", []]


@needs("chromium")
def test_the_page_finds_brfkits_own_boxes_on_the_camera(module, model, tmp_path):
    from playwright.sync_api import sync_playwright

    height, width = scene().shape
    frame = b"FRAME\n" + scene().tobytes() + b"\x80" * (height * width // 2)
    header = f"YUV4MPEG2 W{width} H{height} F10:1 Ip A1:1 C420jpeg\n".encode()
    (camera := tmp_path / "camera.y4m").write_bytes(header + 2 * frame)
    shutil.copy(EXAMPLES / "web" / "index.html", tmp_path)
    shutil.copy(module.with_suffix(".wasm"), tmp_path)
    shutil.copy(module, tmp_path / "model.mjs")
    flags = [f"--use-fake-{part}-for-media-stream" for part in ("device", "ui")]
    flags.append(f"--use-file-for-fake-video-capture={camera}")
    # The browser changes the camera's levels, so brfkit is given the pixels that the page saw.
    snapshot = """() => {
        const pen = document.getElementById('frame').getContext('2d');
        const pixels = pen.getImageData(0, 0, pen.canvas.width, pen.canvas.height);
        const lines = [...document.querySelectorAll('li')].map(item => item.textContent);
        return [document.getElementById('status').textContent, lines, pixels.data.join()];
    }"""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.get_by_role("button").click()
        page.get_by_text(re.compile("Found|Failed")).wait_for(timeout=120_000)
        status, lines, pixels = page.evaluate(snapshot)
        page.screenshot(path=tmp_path / "page.png")
        server.shutdown()

    seen = np.array(pixels.split(","), np.uint8).reshape(height, width, 4)
    expected = model.detect(seen[..., :3])
    assert status.startswith(f"Found {len(expected)} ") and len(expected) > 1
    labels, figures = zip(*(line.split(", score") for line in lines), strict=True)
    assert list(labels) == expected.labels.tolist()
    shown = np.array([re.findall(r"-?\d+\.\d+", line) for line in figures], float)
    np.testing.assert_allclose(shown[:, 0], expected.scores, atol=1e-3)
    np.testing.assert_allclose(shown[:, 1:], expected.boxes, atol=0.01)
