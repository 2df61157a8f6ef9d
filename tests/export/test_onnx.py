import json
from functools import partial
from unittest import mock

import attrs
import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx.reference import ReferenceEvaluator

import brfkit
from brfkit.exporters.onnx.exporter import OnnxRunner
from brfkit.exporters.onnx.file import onnx_model
from brfkit.features.haar import Haar
from brfkit.features.hog import Hog
from brfkit.media.tones import ToneRange
from brfkit.model.frame import Frame
from brfkit.plugin import same_detections, using_parts
from brfkit.testing import generated_scenes
from tests.runtime.random_models import (
    detector_of,
    random_cascade,
    random_image,
    random_view,
    verified_detector,
)


@given(st.integers(0, 2**32).map(np.random.default_rng), st.integers(1, 3), st.booleans())
@settings(max_examples=25)
def test_random_models_give_the_same_detections(rng, views, voting):
    feature = Haar(float(rng.choice([0, 10]))) if rng.random() < 0.3 else Hog()
    views = tuple(random_view(rng, feature, str(rng.integers(2))) for _ in range(views))
    detector = detector_of(views, int(rng.integers(1, 6)), voting=voting)
    sizes = [(None, None), (9, 30), (45, None)][rng.integers(3)]
    cells = int(rng.choice([1, 60_000]))
    with mock.patch.multiple("brfkit.exporters.onnx.search", _BAND_CELLS=cells, _BAND_WINDOWS=1):
        graph = OnnxRunner(onnx_model(detector, *sizes), detector.labels)
    for shape in rng.integers(1, 90, (3, 2)).tolist():
        image = random_image(rng, *shape, colour=rng.random() < 0.5)
        for threshold in 0, None, 0.75:
            expected = detector.detect(image, threshold, *sizes)
            assert same_detections(graph.detect(image, threshold), expected)


@given(st.integers(0, 2**32).map(np.random.default_rng), st.integers(2, 40))
@settings(max_examples=10)
def test_a_cascade_of_one_stage_leaves_the_same_windows(rng, count):
    view = random_view(rng, Hog())
    probes = partial(Hog().probes, view.frame.window, rng=rng)
    cascade = random_cascade(rng, probes, 20, 5, count)
    view = attrs.evolve(view, cascade=attrs.evolve(cascade, restarts=np.zeros(count, bool)))
    detector, image = detector_of((view,), 2), random_image(rng, 40, 50)
    with mock.patch.multiple("brfkit.exporters.onnx.scan", _DENSE_WINDOWS=20, _FEW_WINDOWS=10):
        graph = OnnxRunner(onnx_model(detector, None, None), detector.labels)
    assert same_detections(graph.detect(image, 0), detector.detect(image, 0))


@pytest.mark.parametrize(
    ("seed", "orientation", "classes"),
    [(0, "none", 3), (1, "none", 1), (2, "axis", 3), (3, "heading", 2), (4, "axis", 1)],
)
def test_random_verifiers_give_the_same_detections(seed, orientation, classes):
    rng = np.random.default_rng(seed)
    detector, compared = verified_detector(rng, orientation, classes, 0.7 * (seed != 3)), 0
    content = onnx_model(detector, None, None)
    graph = OnnxRunner(content, detector.labels)
    for shape in (1, 1), (9, 70), (40, 50), (130, 97):
        image = random_image(rng, *shape, colour=rng.random() < 0.7)
        for threshold in 0, None:
            expected = detector.detect(image, threshold)
            assert same_detections(graph.detect(image, threshold), expected)
            compared += len(expected)
    assert compared > 20
    extra = [port.name for port in onnx.load_from_string(content).graph.output[3:]]
    assert extra == ([] if orientation == "none" else ["corners", "angles"])


@pytest.mark.parametrize("seed", range(4))
def test_equal_scores_keep_the_pipelines_order(seed):
    rng = np.random.default_rng(seed)
    views = [random_view(rng, Hog(), label) for label in "abab"]
    views = [attrs.evolve(view, cascade=view.cascade.prefix(1)) for view in views]
    detector, image = detector_of(views), random_image(rng, 90, 120, colour=True)
    expected = detector.detect(image, 0)
    assert len(set(expected.scores)) < len(expected) * 0.9
    graph = OnnxRunner(onnx_model(detector, None, None), detector.labels)
    assert same_detections(graph.detect(image, 0), expected)


def test_the_check_reaches_a_verifier_that_reports_nothing_in_the_photograph(tmp_path, monkeypatch):
    detector = verified_detector(np.random.default_rng(2), "axis")
    strict = attrs.evolve(detector.verification, least_score=1e3)
    detector = attrs.evolve(detector, verification=strict, tones=ToneRange(100, 900))
    assert "the same" in brfkit.export(detector, tmp_path / "right.onnx")
    metadata = {
        entry.key: entry.value for entry in onnx.load(tmp_path / "right.onnx").metadata_props
    }
    assert ToneRange(**json.loads(metadata["tones"])) == detector.tones

    monkeypatch.setattr("brfkit.plugin.conventions.LEAST_SIDE", 0.1)
    with pytest.raises(brfkit.PluginError, match="does not give"):
        brfkit.export(detector, tmp_path / "wrong.onnx")


def test_the_standards_own_evaluator_agrees():
    rng = np.random.default_rng(2)
    detector, image = verified_detector(rng, "axis"), random_image(rng, 20, 24, colour=True)
    evaluator = ReferenceEvaluator(onnx_model(detector, None, None))
    expected = detector.detect(image, 0)
    assert len(expected)
    # The graph works out both sides of a choice, and one of them may divide by zero.
    with np.errstate(divide="ignore", invalid="ignore"):
        (corners,) = evaluator.run(["corners"], {"image": image, "threshold": np.zeros((), "f4")})
    np.testing.assert_allclose(corners, expected.corners, atol=0.01)


def test_the_file_is_self_contained_and_uncapped(detector, tmp_path):
    brfkit.export(detector, path := tmp_path / "model.ONNX")
    model = onnx.load(path, format="protobuf")
    assert [(o.domain, o.version) for o in model.opset_import] == [("", 18)]
    assert model.ir_version == 8
    assert [port.name for port in model.graph.input] == ["image", "threshold"]
    assert [port.name for port in model.graph.output] == ["boxes", "scores", "labels"]
    metadata = {entry.key: json.loads(entry.value) for entry in model.metadata_props}
    assert (metadata["labels"], metadata["spec"]) == (["face"], detector.record["spec"])

    graph = OnnxRunner(path.read_bytes(), detector.labels)
    crowd = np.tile(generated_scenes(1, objects=4).examples[0].image, (9, 9))
    assert len(found := graph.detect(crowd)) >= 300
    assert same_detections(found, detector.detect(crowd))
    for shape in (1, 1), (5, 300), (64, 64, 3):
        assert graph.detect(np.zeros(shape, np.uint8)).boxes.shape == (0, 4)


def test_a_graph_that_differs_is_not_written(detector, tmp_path):
    @attrs.frozen
    class Careless(Hog):
        name = "careless"

        def onnx_planes(self, image, cell):
            return (super().onnx_planes(image, cell) * 0.9).floor()

    view = attrs.evolve(detector.views[0], frame=Frame(Careless(), detector.views[0].frame.window))
    with using_parts(Careless), pytest.raises(brfkit.PluginError, match="onnx_planes"):
        brfkit.export(attrs.evolve(detector, views=(view,)), tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_a_check_that_compared_nothing_says_so(detector, tmp_path):
    assert "not checked" in brfkit.export(detector, tmp_path / "model.onnx", min_size=2000)


@pytest.mark.parametrize("name", ["model.ONNX", "model.xml"])
def test_a_model_is_not_saved_under_another_formats_suffix(detector, tmp_path, name):
    with pytest.raises(brfkit.SpecError, match=r"model\.brf; `brfkit export`"):
        detector.save(tmp_path / name)
    assert not list(tmp_path.iterdir())
