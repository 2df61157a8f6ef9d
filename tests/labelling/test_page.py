import errno
import os
import shutil
import threading
from functools import partial

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import brfkit
from brfkit.labelling import proposer
from brfkit.support.boxes import iou
from tests.helpers import QUICK
from tests.labelling.driver import Tab
from tests.labelling.helpers import SCENES, adding, opened

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium")
TRAINING_MS = 180_000
"""Training may have to compile first."""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_tab(browser):
    """No tab may raise an error, or ask anything of another address than its own."""
    mishaps = []
    with browser.new_context(viewport={"width": 1200, "height": 700}) as context:

        def open_tab(address, fragment=""):
            page = context.new_page()
            page.on("pageerror", lambda error: mishaps.append(error))
            page.on("request", lambda sent: sent.url.startswith(address) or mishaps.append(sent))
            return Tab(page, address + fragment)

        yield open_tab
    assert not mishaps


def no_space(_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def assert_saved(tab, folder, boxes, labels=None):
    tab.wait_until_saved()
    (example,) = brfkit.read_dataset(folder)
    np.testing.assert_allclose(example.boxes, np.reshape(boxes, (-1, 4)), atol=0.6)
    assert labels is None or list(example.labels) == labels


def test_boxes_are_drawn_changed_and_undone(photos, serve, open_tab):
    tab = open_tab(serve(photos))
    saved = partial(assert_saved, tab, photos)
    tab.draw([20, 30, 60, 80], new_class="nut")
    saved([20, 30, 60, 80], ["nut"])
    tab.drag((40, 50), (50, 45))
    saved([30, 25, 70, 75])
    tab.drag((70, 75), (90, 100))
    saved([30, 25, 90, 100])
    tab.page.click("#add-class")
    tab.name_class("bolt")
    tab.click((50, 50))
    tab.press("2", "ArrowRight", "Shift+ArrowDown")
    saved([31, 25, 91, 101], ["bolt"])
    tab.page.select_option("#box-class", "nut")
    saved([31, 25, 91, 101], ["nut"])
    tab.press("Delete")
    saved([])
    tab.press(*["Control+z"] * 6, "Control+Shift+z")
    saved([30, 25, 90, 100], ["nut"])

    # Zooming keeps the point under the pointer, and boxes stay in the image's coordinates.
    before, width = tab.on_screen((200, 100)), tab.boxes("object").bounding_box()["width"]
    tab.page.mouse.move(*before)
    tab.page.mouse.wheel(0, -200)
    tab.settle()
    assert tab.boxes("object").bounding_box()["width"] > 1.3 * width
    assert tab.on_screen((200, 100)) == pytest.approx(before, abs=1)
    tab.drag((200, 100), (180, 90), button="right")
    assert tab.on_screen((220, 110)) == pytest.approx(before, abs=2)
    tab.drag((240, 130), (200, 110))
    saved([30, 25, 90, 100, 200, 110, 240, 130], ["nut", "bolt"])

    tab.page.click("#rename-class")
    tab.name_class("screw")
    expect(tab.page.locator(".class .name")).to_have_text(["nut", "screw"])
    saved([30, 25, 90, 100, 200, 110, 240, 130], ["nut", "screw"])


def test_from_no_labels_to_a_saved_model(photos, serve, open_tab, monkeypatch):
    monkeypatch.setattr("brfkit.training.train.train", partial(brfkit.train, spec=QUICK))
    (photos / "model.brf").write_text("someone's own")
    may_train = threading.Semaphore(0)
    trained = proposer.Proposer.trained

    def when_allowed(*arguments):
        with may_train:
            return trained(*arguments)

    monkeypatch.setattr(proposer.Proposer, "trained", when_allowed)
    tab = open_tab(serve(photos, learning=True))
    page, truth = tab.page, SCENES.examples[0].boxes
    try:
        tab.draw(truth[0], new_class="face")
        tab.draw(truth[1])
        tab.draw(truth[2])
        expect(page.locator("#learning")).to_contain_text("Learning", timeout=TRAINING_MS)
        tab.draw(truth[3])
        assert_saved(tab, photos, truth[:4])
    finally:
        may_train.release()
    expect(page.locator("#learning")).to_contain_text("Learnt", timeout=TRAINING_MS)
    assert_saved(tab, photos, truth[:4])

    # The proposals must hold still to be counted.
    with may_train:
        tab.press("ArrowRight")
        expect(tab.boxes("proposal").nth(2)).to_be_visible()
        proposed = tab.boxes("proposal").count()
        tab.press("n", "x", "a", "Escape")
        tab.wait_until_saved()
        second = brfkit.read_dataset(photos).examples[1]
        assert second.partial and len(second.rejected) == len(second.boxes) == 1
        tab.press("Control+z", "Control+z")
        expect(tab.boxes("proposal")).to_have_count(proposed)
        tab.wait_until_saved()
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", no_space)
            tab.draw(second.boxes[0] + 1)
            expect(page.locator("#saved")).to_have_text("Not saved")
            expect(tab.boxes("proposal")).to_have_count(proposed - 1)
            tab.press("Control+z")
        tab.wait_until_saved()
        expect(tab.boxes("proposal")).to_have_count(proposed)
        tab.press("Enter")
        tab.wait_until_saved()
        expect(page.locator("#image-name")).not_to_have_text("001.png")
        second = brfkit.read_dataset(photos).examples[1]
        assert not second.partial and len(second.boxes) == proposed
        assert (iou(SCENES.examples[1].boxes, second.boxes).max(axis=1) > 0.5).sum() >= 3
        expect(page.locator("#accuracy-note")).to_contain_text(f"{proposed} objects in 1 image")
        expect(page.locator(".row.finished")).to_have_text(f"001.png{proposed}")

        page.locator(".row", has_text="002.png").click()
        expect(page.locator("#image-name")).to_have_text("002.png")
        expect(tab.boxes("proposal").first).to_be_visible()
        tab.press("f")
        tab.wait_until_saved()
        assert brfkit.read_dataset(photos).counts() == {"face": 4 + proposed}
        tab.press("Control+z")
        expect(page.locator("#finished-count")).to_have_text("1 of 8 finished")

        page.click("#save-model")
        expect(page.locator("#saving")).to_contain_text("model-2.brf", timeout=TRAINING_MS)
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.path().read_bytes() == (photos / "model-2.brf").read_bytes()
    assert (photos / "model.brf").read_text() == "someone's own"
    assert len(brfkit.load(photos / "model-2.brf").detect(SCENES.examples[7].image))


def test_a_second_tab_a_full_disk_and_a_reload_lose_nothing(photos, serve, open_tab, monkeypatch):
    boxes = [[x, 30, x + 30, 70] for x in (10, 60, 110)]
    address = serve(photos)
    first, second = open_tab(address, "#3"), open_tab(address, "#3")
    # The second tab hears nothing of the first one's box before it saves its own.
    second.page.route("**/api/status*", lambda route: route.abort())
    first.draw(boxes[0], new_class="nut")
    first.wait_until_saved()
    second.draw(boxes[1], new_class="bolt")
    assert_saved(second, photos, boxes[:2])
    expect(first.boxes("object")).to_have_count(2)
    second.page.close()

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", no_space)
        first.draw(boxes[2])
        expect(first.page.locator("#alert")).to_contain_text("No space left")
        expect(first.page.locator("#saved")).to_have_text("Not saved")
        expect(first.boxes("object")).to_have_count(3)
        assert len(brfkit.read_dataset(photos).examples[0].boxes) == 2
    assert_saved(first, photos, boxes)
    first.page.reload()
    expect(first.boxes("object")).to_have_count(3)
    expect(first.page.locator("#image-name")).to_have_text("002.png")


def test_names_stay_text_and_an_unreadable_image_is_passed_over(photos, serve, open_tab):
    markup = "<img src=x onerror=alert(1)>\"'&amp;"
    (photos / "000.png").rename(photos / f"0 {markup}.png")
    (photos / f"0 {markup}.jpg").write_text("not an image")
    opened(photos).edit(1, adding([20, 30, 60, 80], label=markup))
    tab = open_tab(serve(photos))
    page = tab.page
    expect(page.locator("#image-name")).to_have_text(f"0 {markup}.png")
    expect(page.locator("#problems")).to_contain_text(f"Cannot read 0 {markup}.jpg")
    expect(page.locator(".row.unreadable")).to_have_text(f"0 {markup}.jpg")
    tab.click((40, 50))
    for place in ".class .name", "#box-class option", "#handles text":
        expect(page.locator(place)).to_have_text(markup)
    assert page.locator("img").count() == 1
