"""Pixels wider than 8 bits."""

import attrs
import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from brfkit.media.images import image_size, read_image
from brfkit.media.stills import decode
from brfkit.media.tones import ToneRange, learn_tone_range
from brfkit.parts.options import build

RAMP = np.tile(np.linspace(0, 1, 200), (60, 1))
COLOUR = np.random.default_rng(0).integers(0, 4096, (12, 20, 3), np.uint16)
SIDEWAYS = {"extratags": [(274, "H", 1, 6)]}


def thermal(low=29000, high=30020):
    return np.rint(low + RAMP * (high - low)).astype(np.uint16)


def levels(image):
    return len(np.unique(image))


WRITERS = {
    "opencv.png": lambda path: cv2.imwrite(path, COLOUR[:, :, ::-1]),
    "opencv.ppm": lambda path: cv2.imwrite(path, COLOUR[:, :, ::-1]),
    "lzw.tif": lambda path: cv2.imwrite(path, COLOUR[:, :, ::-1]),
    "alpha.png": lambda path: cv2.imwrite(
        path, np.dstack([COLOUR[:, :, ::-1], np.full((12, 20), 65535, np.uint16)])
    ),
    "strips.tif": lambda path: tifffile.imwrite(path, COLOUR, rowsperstrip=5),
    "big-endian.tif": lambda path: tifffile.imwrite(path, COLOUR, byteorder=">"),
    "zip.tif": lambda path: tifffile.imwrite(path, COLOUR, byteorder=">", compression="zlib"),
    "sideways.tif": lambda path: tifffile.imwrite(path, np.rot90(COLOUR), **SIDEWAYS),
    "planes.tif": lambda path: tifffile.imwrite(
        path, np.moveaxis(COLOUR, 2, 0), photometric="rgb", planarconfig="separate"
    ),
    "floats.tif": lambda path: tifffile.imwrite(
        path, np.rot90(COLOUR).astype("f4"), photometric="rgb", **SIDEWAYS
    ),
    "unknown-orientation.tif": lambda path: tifffile.imwrite(
        path, COLOUR.astype("f4"), photometric="rgb", extratags=[(274, "H", 1, 0)]
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_wide_colour_is_decoded_whole(tmp_path, name):
    WRITERS[name](path := str(tmp_path / name))
    assert image_size(path) == (12, 20)
    np.testing.assert_array_equal(decode(path)[:, :, :3], COLOUR)
    np.testing.assert_allclose(read_image(path), COLOUR / 4095 * 255, atol=0.51)


@pytest.mark.parametrize(
    "values",
    [
        thermal(),
        thermal() / 65535,
        thermal().astype(np.int32) - 31000,
        RAMP * 15 + 20,
        RAMP.astype("f4") * 20 + 290,
        RAMP * 2 - 1,
        RAMP * 1e12,
    ],
)
def test_a_narrow_band_is_stretched(values):
    image = read_image(values)
    assert levels(image) == 200
    assert (np.diff(image.astype(int)) > 0).all()


@pytest.mark.parametrize("clean", [thermal(), thermal(0, 4095), thermal().astype("f4")])
@pytest.mark.parametrize("place", [np.s_[5, 5], np.s_[7:9, 7:9], np.s_[:, 100]])
def test_faulty_pixels_change_nothing_else(clean, place):
    for fault in (65535, 0, np.nan, np.inf)[: 4 if clean.dtype.kind == "f" else 2]:
        faulty = clean.copy()
        faulty[place] = fault
        assert (read_image(faulty) != read_image(clean)).sum() <= faulty[place].size


def test_a_learnt_range_maps_every_frame_alike():
    frames = [thermal(29000, 29500), thermal(29300, 30020)]
    frames[0][3, 3] = 65535
    tones = learn_tone_range(frames)
    assert 28500 < tones.low <= 29000 and 30020 <= tones.high < 30500
    assert build(ToneRange, attrs.asdict(tones), "tones") == tones
    for frame in frames:
        frame[0, 0] = 29400
    assert len({read_image(frame.astype(t), tones)[0, 0] for frame in frames for t in "Hf"}) == 1


@pytest.mark.parametrize("heat", [31000, 60000])
def test_a_few_hot_objects_neither_clip_nor_crush_the_rest(heat):
    frames = [thermal() for _ in range(10)]
    frames[4][10:16, 10:16] = heat - 300 * (heat > 40000) * 10
    frames[4][10:16, 30:36] = heat + 300
    image = read_image(frames[4], learn_tone_range(frames))
    assert levels(image[20]) >= 90
    assert image[20].max() + 30 < image[12, 12] < image[12, 32] < 255


def test_ordinary_pictures_need_no_range(tmp_path, monkeypatch):
    dull = np.rint(RAMP * 20 + 100).astype(np.uint8)
    for held in dull, dull / 255, dull.astype(int):
        assert learn_tone_range([held]) is None
        np.testing.assert_array_equal(read_image(held), dull)
        np.testing.assert_array_equal(read_image(held, ToneRange(29000, 30000)), dull)
    Image.fromarray(dull).save(tmp_path / "a.png")
    monkeypatch.setattr("PIL.ImageFile.ImageFile.load", lambda _: pytest.fail("decoded"))
    assert learn_tone_range([tmp_path / "a.png", tmp_path / "absent.png"]) is None
    assert learn_tone_range([]) is None


def test_a_model_of_fractions_maps_them_alike_and_still_takes_other_units():
    tones = learn_tone_range([RAMP])
    assert read_image(RAMP / 20, tones).max() == 13
    assert levels(read_image(thermal(), tones)) == levels(read_image(RAMP * 255, tones)) == 200
