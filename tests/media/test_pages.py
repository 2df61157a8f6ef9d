"""No page of a file is dropped without a word."""

import json

import numpy as np
import pytest
from PIL import Image

import brfkit
from brfkit.media.stills import FilePage
from tests.helpers import as_coco, assert_same_detections

TONES = 20, 120, 220


def write_pages(path, images):
    first, *others = map(Image.fromarray, images)
    first.save(path, save_all=True, append_images=others, lossless=True)
    return path


def flat(tones=TONES):
    return [np.full((30, 40), tone, np.uint8) for tone in tones]


@pytest.mark.parametrize("role", ["crops", "negatives"])
@pytest.mark.parametrize("suffix", ["tif", "gif", "png", "webp"])
def test_each_page_is_a_crop_or_a_negative(tmp_path, role, suffix):
    write_pages(tmp_path / f"a.{suffix}", flat())
    data = brfkit.read_dataset(**{role: tmp_path})
    assert [brfkit.read_image(example.image).mean() for example in data] == list(TONES)
    assert [example.is_crop for example in data] == [role == "crops"] * 3
    assert not data.problems


def test_too_many_pages_are_reported(tmp_path):
    write_pages(tmp_path / "a.tif", flat([0] * 501))
    with pytest.raises(brfkit.DataError, match=r"a\.tif has over 500 pages"):
        brfkit.read_dataset(negatives=tmp_path)


def test_labels_are_for_the_first_page_and_that_is_said(tmp_path, detector, unseen_scenes):
    first, second, *_ = unseen_scenes
    write_pages(tmp_path / "000.png", [first.image, second.image])
    (tmp_path / "labels.json").write_text(json.dumps(as_coco(brfkit.Dataset.of([first]))))
    data = brfkit.read_dataset(tmp_path)
    (problem,) = data.problems
    assert "000.png has several pages" in problem
    assert brfkit.evaluate(detector, data).overall.ap == 1


def test_one_picture_is_never_chosen_silently(tmp_path, detector, unseen_scenes):
    images = [example.image for example in unseen_scenes][:2]
    path = write_pages(tmp_path / "scan.tif", images)
    for use in detector.detect, brfkit.read_image, lambda p: brfkit.Dataset.from_arrays([p], [[]]):
        with pytest.raises(brfkit.DataError, match=r"scan\.tif: it has several pages.*stream"):
            use(path)
    with Image.open(path) as opened:
        opened.seek(1)
        assert_same_detections(detector.detect(opened), detector.detect(images[1]))
    with pytest.raises(brfkit.DataError, match="no page 3"):
        brfkit.read_image(FilePage(path, 2))


def test_a_stereo_photograph_is_its_main_picture(tmp_path):
    path = write_pages(tmp_path / "a.mpo", flat()).rename(tmp_path / "a.jpg")
    assert brfkit.read_image(path).mean() == pytest.approx(TONES[0], abs=1)
    assert [example.image for example in brfkit.read_dataset(negatives=tmp_path)] == [path]
