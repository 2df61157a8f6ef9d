import attrs
import numpy as np
import pytest

from brfkit.features.hog import Hog
from tests.export.native_tools import choosy
from tests.runtime.random_models import long_view, random_image, verified_detector


@pytest.fixture(scope="session")
def verified():
    """Views, one of them long enough to have stragglers, a verifier and angles."""
    rng = np.random.default_rng(1)
    detector = verified_detector(rng, "axis")
    long = attrs.evolve(long_view(rng, Hog(), 4), label=None, min_size=12)
    return choosy(attrs.evolve(detector, views=(*detector.views, long)))


@pytest.fixture(scope="session")
def odd_images():
    """Grey, RGB and RGBA, with sides that fill no register evenly."""
    rng = np.random.default_rng(0)
    shapes = (1, 1), (1, 70), (70, 1), (2, 3), (17, 19), (31, 66), (65, 33), (24, 129)
    images = [random_image(rng, *shape, number % 3 > 0) for number, shape in enumerate(shapes)]
    return [
        np.dstack([image, 255 - image[..., 0]]) if number % 3 == 2 else image
        for number, image in enumerate(images)
    ]
