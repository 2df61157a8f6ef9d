import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brfkit.features.haar import Haar
from brfkit.features.hog import Hog
from brfkit.model.cascade import Cascade, Split, WeakLearner
from brfkit.runtime.candidates import CANDIDATE, close_ranks, sort
from brfkit.runtime.outcomes import boxes_of
from brfkit.runtime.plane_scanner import PlaneScanner
from brfkit.runtime.pyramid import Pyramid
from brfkit.runtime.resample import resample, resample_bytes
from brfkit.runtime.suppression import Rules, suppress
from tests.runtime import reference
from tests.runtime.random_models import detector_of, random_cascade, random_image, random_view

rngs = st.integers(0, 2**32).map(np.random.default_rng)
lengths = st.integers(1, 150)


@given(rngs, lengths, lengths, st.booleans(), st.sampled_from([1, 3]))
def test_pixels_and_halving(rng, height, width, colour, channels):
    image = random_image(rng, height, width, colour)
    pyramid, expected = Pyramid.of(image, channels), reference.pixels(image, channels)
    for number in range(min(height, width).bit_length()):
        np.testing.assert_array_equal(pyramid.octave(2**number)[0], expected)
        expected = reference.halve(expected)


@given(rngs, lengths, lengths, st.floats(0.125, 1.999), st.tuples(lengths, lengths))
def test_resample(rng, height, width, ratio, size):
    image = rng.integers(0, 256, (2, height, width), dtype=np.uint8)
    region = *rng.integers(-40, 100, 2).tolist(), *size
    expected = reference.resample(image, ratio, *region)
    found = np.empty((2, *size), np.uint8)
    resample(image, ratio, *region[:2], found, np.empty(resample_bytes(width, size[1]), np.uint8))
    np.testing.assert_array_equal(found, expected)


@given(rngs, st.integers(1, 14), st.integers(1, 80), st.sampled_from([2, 4]), st.booleans())
def test_hog_planes(rng, rows, columns, cell, harsh):
    shape = (rows + 4) * cell + 2, (columns + 4) * cell + 2
    image = reference.pixels(random_image(rng, *shape, colour=True), rng.choice([1, 3])).astype(
        np.uint8
    )
    if harsh:
        image = np.where(image > 128, 255, 0).astype(np.uint8)
    np.testing.assert_array_equal(Hog().planes(image, cell), reference.hog_planes(image, cell))


def test_hog_directions_point_uphill():
    y, x = np.mgrid[-7:7, -7:7]
    for direction in range(8):
        dx, dy = np.rint([np.cos(direction * np.pi / 4), np.sin(direction * np.pi / 4)])
        ramp = (128 + 5 * (x * dx + y * dy)).astype(np.uint8)
        assert np.flatnonzero(Hog().planes(ramp[None], 2)[:8, 0, 0]).tolist() == [direction]


@pytest.mark.parametrize(
    ("kind", "most_tests", "real"),
    [("pairs", 5, False), ("pairs", 8, False), ("sums", 2, False), ("gains", 4, True)],
)
@given(rng=rngs, height=st.integers(3, 9), width=st.integers(3, 50))
@settings(max_examples=40)
def test_scan(kind, most_tests, real, rng, height, width):
    planes = rng.integers(0, 256, (3, height, width), dtype=np.uint8)
    gains = None
    if kind == "gains":
        planes = planes.astype(np.int32) - 100
        gains = (rng.random((height, width)) * (rng.random((height, width)) > 0.2)).astype("f4")

    def probes(count):
        terms = rng.integers(0, 3, (count, 2 if kind == "pairs" else 3, 4))
        terms[..., 3] = rng.integers(-3, 4, terms.shape[:2])
        if kind == "pairs":
            terms[:, 0, 3], terms[:, 1, 3] = 1, rng.choice([-1, -1, 0], count)
        return terms

    cascade = random_cascade(rng, probes, rng.choice([2, 150]), most_tests, real=real)
    scanner = PlaneScanner(cascade, plain_bytes=kind != "gains")
    assert (scanner.packed.byte_tests is not None) == (kind == "pairs")
    rows = range(int(rng.integers(height - 2)), height - 2)
    columns = range(int(rng.integers(width - 2)), width - 2)
    found, lookups = scanner(planes, gains, rows, columns)

    learners = list(cascade)
    results = {
        (y, x): reference.run_cascade(
            learners, planes[:, y:, x:], np.float32(1) if gains is None else gains[y, x]
        )
        for y in rows
        for x in columns
    }
    expected = [[*place, total] for place, (total, _) in results.items() if total is not None]
    assert found.tolist() == expected
    assert lookups == sum(count for _, count in results.values())


def test_sums_beyond_sixteen_bits_do_not_wrap():
    split = Split([[[0, 0, 0, 1], [0, 0, 0, -1]]] * 5, np.zeros(5))
    cascade = Cascade.of([WeakLearner(split, np.full(32, 127, np.int8), floor=0)] * 300)
    planes = np.zeros((1, 1, 1), np.uint8)
    found, _ = PlaneScanner(cascade, True)(planes, None, range(1), range(1))
    assert found.tolist() == [[0, 0, 127 * 300]]


@given(rngs, st.integers(0, 120), st.floats(0.05, 1))
def test_suppression(rng, count, overlap):
    corners = rng.integers(-20, rng.choice([10, 300]), (count, 2)).astype(float)
    boxes = np.hstack([corners, corners + 8 * 2 ** rng.uniform(0, 3, (count, 1)) * (1, 1.5)])
    totals = rng.integers(-5, 20, count).astype(float)
    candidates, scratch = np.zeros(count, CANDIDATE), np.empty(10_000, np.uint8)
    candidates["x1"], candidates["y1"], candidates["x2"], candidates["y2"] = boxes.T
    candidates["score"], candidates["order"], candidates["label"] = (
        totals,
        range(count),
        range(count),
    )
    sort(candidates, False, scratch)
    suppress(candidates, Rules(overlap, -np.inf, True, True, False, 0.0), scratch)
    candidates = candidates[: close_ranks(candidates)]
    kept, voted = candidates["label"], boxes_of(candidates)
    expected = reference.suppress(boxes, totals, overlap)
    assert kept.tolist() == [index for index, _ in expected]
    np.testing.assert_allclose(voted, np.reshape([box for _, box in expected], (-1, 4)), atol=1e-9)


@given(
    rngs,
    st.integers(1, 36),
    st.integers(1, 44),
    st.sampled_from([Hog(), Hog(), Haar(), Haar(10.0)]),
    st.integers(1, 4),
)
@settings(max_examples=40)
def test_whole_detector(rng, height, width, feature, levels):
    view, image = random_view(rng, feature), random_image(rng, height, width, colour=True)
    sizes = view.min_size * rng.uniform(0.8, 1.6), view.min_size * rng.uniform(1.6, 8)
    detector = detector_of([view], levels)
    expected = list(reference.survivors(view, image, levels, *sizes))

    (hits,) = detector.search(image, *sizes)
    assert np.column_stack([hits.places, hits.raw_scores]).tolist() == [
        list(r[:4]) for r in expected
    ]
    boxes, totals = np.reshape([row[4] for row in expected], (-1, 4)), hits.raw_scores
    objects = reference.suppress(boxes, totals, detector.scan.overlap)
    found = detector.detect(image, 0, *sizes)
    np.testing.assert_allclose(found.boxes, np.reshape([b for _, b in objects], (-1, 4)), atol=1e-9)
    expected_scores = 1 / (1 + np.exp(-0.01 * totals[[index for index, _ in objects]]))
    np.testing.assert_allclose(found.scores, expected_scores, rtol=1e-12)
