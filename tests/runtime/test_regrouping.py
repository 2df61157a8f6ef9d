import attrs
import numpy as np
import pytest

from brfkit.features.hog import Hog
from brfkit.runtime import regrouping
from brfkit.runtime.plane_scanner import PlaneScanner
from brfkit.runtime.scan import EARLY_LEARNERS
from tests.runtime import reference
from tests.runtime.random_models import detector_of, long_view, random_image


@attrs.frozen
class InterpretedHog(Hog):
    def kernel(self):
        return None

    def planes(self, image, cell):
        return Hog().planes(image, cell)


@pytest.mark.parametrize(("seed", "columns"), [(0, 3), (1, 16), (2, 19)])
def test_stragglers_get_the_scores_that_they_would_in_place(seed, columns):
    rng = np.random.default_rng(seed)
    view, image = long_view(rng, Hog(), columns), random_image(rng, 150, 170)
    detector, size, margin = detector_of([view], 1), view.min_size, view.frame.margin
    (hits,) = detector.search(image, size, size)

    pixels = np.pad(image, margin, "edge")[None]
    planes, window = reference.hog_planes(pixels, 2).astype(np.uint8), view.frame.window
    area = range(planes.shape[1] - window.rows + 1), range(planes.shape[2] - columns + 1)
    expected, lookups = PlaneScanner(view.cascade, True)(planes, None, *area)
    early, _ = PlaneScanner(view.cascade.prefix(EARLY_LEARNERS), True)(planes, None, *area)
    assert 0 < len(expected) < len(early)
    assert np.column_stack([hits.places[:, 1:], hits.raw_scores]).tolist() == expected.tolist()
    assert detector.find(image, min_size=size, max_size=size).lookups == lookups


def test_a_feature_with_no_kernel_regroups_too(monkeypatch):
    views = [long_view(np.random.default_rng(0), own, 5) for own in (Hog(), InterpretedHog())]
    image, fill, counts = (
        random_image(np.random.default_rng(1), 150, 170),
        regrouping._fill_block,
        [],
    )
    (expected,) = detector_of(views[:1], 1).search(image, None, None)

    def counting(sweep, count, *others):
        counts.append(count)
        fill(sweep, count, *others)

    monkeypatch.setattr(regrouping, "_fill_block", counting)
    (found,) = detector_of(views[1:], 1).search(image, None, None)
    assert len(counts) > 1 and len(found.places)
    np.testing.assert_array_equal(np.column_stack(found), np.column_stack(expected))
