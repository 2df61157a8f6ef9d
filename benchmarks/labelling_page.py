"""How quickly the labelling page opens, proposes and pans, in headless Chromium."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, sync_playwright

import brfkit
from benchmarks.labelling import SETS
from benchmarks.measuring import heading, row, spread
from tests.labelling.driver import Tab

_REPEATS = 3
_WAIT_FOR_PROPOSALS = """async () => {
  const {state} = await import('./state.js');
  while (!state.offered.model) {
    if (state.status.learning.error) throw new Error(state.status.learning.error);
    await new Promise((wake) => setTimeout(wake, 20));
  }
}"""
_WATCH_FRAMES = """() => {
  window.frameTimes = [];
  const note = (time) => frameTimes.push(time) && requestAnimationFrame(note);
  requestAnimationFrame(note);
}"""


def run(root: Path) -> None:
    sets = {name: brfkit.read_dataset(root / "wide" / name / "train") for name in SETS}
    photograph = Image.open(sets["bolts"].examples[0].name)
    heading("Measure", "Result")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, data in sets.items():
            examples = [example for example in data if len(example.boxes) >= 6][:_REPEATS]
            seconds = [_first_proposals(browser, example) for example in examples]
            row(f"From the third box to the first model's proposals, {name}, s", spread(seconds, 1))
        row("From the command to the first of 10,000 images, s", _opening(browser, photograph))
        row("Panning 24 megapixels, frames a second", _panning(browser, photograph))


@contextmanager
def _labelling(browser: Browser, folder: str) -> Iterator[Tab]:
    with browser.new_context(viewport={"width": 1360, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(180_000)
        command = [sys.executable, "-m", "brfkit", "label", folder, "--no-browser"]
        quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        started = time.perf_counter()
        with subprocess.Popen(command, text=True, **quiet) as process:
            try:
                tab = Tab(page, process.stdout.readline().strip())
                tab.seconds_to_open = time.perf_counter() - started
                yield tab
            finally:
                process.kill()


def _answer(tab: Tab, path: str) -> dict:
    return tab.page.request.get(f"{tab.page.url.partition('#')[0]}api/{path}").json()


def _wait_for_warm_up(tab: Tab) -> None:
    while not (status := _answer(tab, "status"))["loaded"] or status["warming"]:
        time.sleep(0.2)


def _first_proposals(browser: Browser, example: brfkit.Example) -> float:
    label = max(example.labels, key=example.labels.count)
    first, second, third = example.boxes_of(label)[0][:3]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(example.name, folder)
        with _labelling(browser, folder) as tab:
            _wait_for_warm_up(tab)
            tab.draw(first, new_class=label)
            tab.page.keyboard.down("Shift")
            tab.draw(second)
            start = time.perf_counter()
            tab.draw(third)
            tab.page.evaluate(_WAIT_FOR_PROPOSALS)
            tab.settle()
            return time.perf_counter() - start


def _opening(browser: Browser, photograph: Image.Image) -> str:
    with tempfile.TemporaryDirectory() as folder:
        photograph.save(first := Path(folder, "00000.jpg"))
        for number in range(1, 10_000):
            Path(folder, f"{number:05}.jpg").hardlink_to(first)
        seconds = []
        for _ in range(_REPEATS):
            with _labelling(browser, folder) as tab:
                seconds.append(tab.seconds_to_open)
    return spread(seconds, 1)


def _panning(browser: Browser, photograph: Image.Image) -> str:
    """The pointer moves once a frame, at the fitted size and at about full size."""
    rates = []
    with tempfile.TemporaryDirectory() as folder:
        photograph.resize((6000, 4000)).save(Path(folder, "large.jpg"))
        with _labelling(browser, folder) as tab:
            _wait_for_warm_up(tab)
            tab.page.evaluate(_WATCH_FRAMES)
            for zooms in 0, 6:
                tab.press("0", *"+" * zooms)
                tab.page.mouse.move(800, 400)
                tab.page.mouse.down(button="middle")
                tab.page.evaluate("frameTimes.length = 0")
                for turn in np.linspace(0, 4 * np.pi, 120):
                    tab.page.mouse.move(680 + 120 * np.cos(turn), 400 + 120 * np.sin(turn))
                rates.append(1000 / np.diff(tab.page.evaluate("frameTimes")).mean())
                tab.page.mouse.up(button="middle")
    return f"{rates[0]:.0f} fitted, {rates[1]:.0f} at full size"
