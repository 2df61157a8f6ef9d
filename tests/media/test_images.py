import numpy as np
import pytest
from PIL import Image

import brfkit
from brfkit.media.images import image_size, list_images, read_image

GREY = np.arange(240, dtype=np.uint8).reshape(12, 20) + 16
COLOUR = np.dstack([GREY, 255 - GREY, GREY // 2])


@pytest.mark.parametrize("suffix", ["png", "webp", "tiff", "jpg"])
def test_exif_rotation(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = Image.fromarray(np.rot90(COLOUR))
    sideways.save(path := tmp_path / f"a.{suffix}", exif=exif, lossless=True, quality=100)
    assert image_size(path) == (12, 20)
    np.testing.assert_allclose(read_image(path), COLOUR, atol=20 if suffix == "jpg" else 0)


def test_palette_and_cmyk(tmp_path):
    palette = Image.fromarray(COLOUR).quantize(256)
    palette.save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), palette.convert("RGB"))
    Image.fromarray(COLOUR).convert("CMYK").save(tmp_path / "a.jpg", quality=100)
    np.testing.assert_allclose(read_image(tmp_path / "a.jpg"), COLOUR, atol=4)


def test_what_is_transparent_is_white():
    alpha = np.where(GREY < 100, 0, 255).astype(np.uint8)
    expected = np.where(alpha[..., None], COLOUR, 255)
    np.testing.assert_array_equal(read_image(np.dstack([COLOUR, alpha])), expected)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_deep_files_use_the_bits_that_they_hold(tmp_path, bits):
    Image.fromarray(np.rint(GREY / 255 * (2**bits - 1)).astype(np.uint16)).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), GREY)


@pytest.mark.parametrize("array", [GREY / 255, GREY.astype("f4"), GREY.astype(int)])
def test_arrays_of_other_types(array):
    np.testing.assert_array_equal(read_image(array), GREY)


def test_overshoot_from_resizing_does_not_darken_an_image():
    assert read_image(np.array([[-3.0, 100, 262]])).tolist() == [[0, 100, 255]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.zeros((3, 8, 8)), "H x W x 3"),
        (np.zeros((0, 8)), "must have 1 to"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "20000 x 20000"),
        (np.full((4, 4), np.nan), "Scale them"),
        (None, "path, a Pillow image or an array"),
        ("absent.png", "absent.png: No such file"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(brfkit.DataError, match=message):
        read_image(source)


def test_a_cut_file_is_named(tmp_path):
    Image.fromarray(COLOUR).save(path := tmp_path / "cut.png")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(brfkit.DataError, match=r"cut\.png"):
        read_image(path)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_needs_its_pixels_but_not_its_end_marker(tmp_path, options):
    for seed in range(6):
        noise = np.random.default_rng(seed).integers(0, 256, (40, 48, 3), np.uint8)
        Image.fromarray(noise).save(path := tmp_path / "a.jpg", quality=90, **options)
        content, expected = path.read_bytes(), read_image(path)
        for lost in 1, 2:
            path.write_bytes(content[:-lost])
            np.testing.assert_array_equal(read_image(path), expected)
        last_marker = max(content.rfind(marker) for marker in (b"\xff\xda", b"\xff\xd1"))
        for length in len(content) - 12, len(content) // 2, last_marker:
            path.write_bytes(content[:length])
            with pytest.raises(brfkit.DataError, match=r"a\.jpg"):
                read_image(path)


def test_listing_leaves_out_strays(tmp_path):
    for name in ["b.JPG", "a.png", ".DS_Store", "._a.png", "Thumbs.db", "in/c.bmp", ".git/d.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["a.png", "b.JPG", "c.bmp"]


def test_linked_folders_are_listed_once(tmp_path):
    for name in "set/z/a.png", "more/b.png", "outside.png":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    links = {"set/more": "more", "set/latest": "set/z", "more/back": "set", "set/up": "."}
    for name, target in links.items():
        (tmp_path / name).symlink_to(tmp_path / target)
    assert list_images(tmp_path / "set") == [tmp_path / "set/more/b.png", tmp_path / "set/z/a.png"]
