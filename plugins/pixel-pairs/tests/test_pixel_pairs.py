import numpy as np
import pytest
from brfkit_pixel_pairs import PixelPairs

import brfkit
from brfkit.plugin import COLUMN, PLANE, ROW, WEIGHT, Window
from brfkit.testing import check_finds_objects, parametrize_with_checks


@parametrize_with_checks(PixelPairs(), PixelPairs(sizes=1), PixelPairs(sizes=3))
def test_conformance(check):
    check()


def test_installing_is_all_it_takes():
    assert brfkit.load_spec({"feature": {"name": "pixel-pairs"}}).feature == PixelPairs()


def test_planes_are_the_means_of_blocks_centred_on_cells():
    image = np.random.default_rng(0).integers(256, size=(3, 16, 20), dtype=np.uint8)
    planes = PixelPairs().planes(image, 4)
    assert planes.shape == (6, 2, 3)
    assert planes[:3, 1, 2].tolist() == (image[:, 8:12, 12:16].sum(axis=(1, 2)) // 16).tolist()
    assert planes[3:, 1, 2].tolist() == (image[:, 4:16, 8:20].sum(axis=(1, 2)) // 144).tolist()


def test_a_probe_is_the_difference_of_two_nearby_blocks_of_one_plane():
    window = Window(12, 12, 2, 3, 24, 24)
    probes = PixelPairs(reach=3).probes(window, 1000, np.random.default_rng(0))
    gaps = np.abs(probes[:, 0] - probes[:, 1]).max(axis=0)
    assert gaps[[PLANE, ROW, COLUMN]].tolist() == [0, 3, 3]
    assert np.unique(probes[..., PLANE]).tolist() == list(range(6))
    assert (probes[..., WEIGHT] == (1, -1)).all()


@pytest.mark.parametrize(
    "other",
    [
        {"learner.name": "threshold-stump"},
        {"booster.name": "discrete-cascade"},
        {"bootstrap.name": "appended-stage"},
        {"bootstrap.name": "boundary-shift"},
    ],
    ids=str,
)
def test_trains_with_other_parts(other):
    check_finds_objects(PixelPairs(), other)
