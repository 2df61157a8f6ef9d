import numpy as np
import pytest

from tests.export.native_tools import choosy
from tests.runtime.random_models import random_image, verified_detector


@pytest.fixture(scope="session")
def verified():
    """Views, a verifier and angles."""
    return choosy(verified_detector(np.random.default_rng(1), "axis"))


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
