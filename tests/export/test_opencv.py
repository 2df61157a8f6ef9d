import contextlib
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st

import brfkit
from brfkit.exporters.onnx.exporter import OnnxRunner
from brfkit.exporters.onnx.file import onnx_model
from brfkit.opencv import CascadeClassifier
from brfkit.opencv.grouping import group_rectangles
from brfkit.opencv.pixels import grey_from_bgr, resize_exact
from brfkit.plugin import same_detections
from brfkit.runtime.plane_scanner import PlaneScanner
from brfkit.support.boxes import iou
from brfkit.testing import generated_scenes
from tests.helpers import QUICK, assert_same_detections, without_boxes

HAAR = {path.stem.partition("_")[2]: path for path in Path(cv2.data.haarcascades).glob("*.xml")}
LBP = [Path(skimage.data.lbp_frontal_face_cascade_filename())]
LBP += sorted(Path("/usr/share/opencv4/lbpcascades").glob("*.xml"))
ASTRONAUT = skimage.data.astronaut()
FACE = np.array([[175.0, 65, 275, 165]])
rngs = st.integers(0, 2**32).map(np.random.default_rng)


def rows(boxes):
    return sorted(np.reshape(boxes, (-1, 4)).tolist())


@pytest.mark.parametrize("path", [*sorted(HAAR.values()), *LBP], ids=lambda path: path.stem)
def test_stock_cascades_give_opencvs_very_boxes(path, tmp_path):
    # The first stages alone pass many windows, so every cascade has boxes to compare.
    text = path.read_text(errors="replace")
    text = text.replace("featuhreParams", "featureParams")  # a slip in scikit-image's copy
    (path := tmp_path / "whole.xml").write_text(text)
    tag = "stageThreshold" if "stageThreshold" in text else "stage_threshold"
    *early, late = re.split(f"(?=<{tag}>)", text, maxsplit=4)
    lenient = tmp_path / "lenient.xml"
    lenient.write_text("".join(early) + re.sub(f"<{tag}>[^<]*", f"<{tag}>-1000.", late))
    photograph = ASTRONAUT[30:241, 120:353, ::-1]
    for file, image, calls in (
        (path, photograph, [(1.1, 0), (1.2, 3)]),
        (lenient, photograph[40:151, 40:171], [(1.3, 0), (1.45, 1)]),
    ):
        ours, theirs = CascadeClassifier(file), cv2.CascadeClassifier(str(file))
        results = [rows(theirs.detectMultiScale(image, *call)) for call in calls]
        assert [rows(ours.detectMultiScale(image, *call)) for call in calls] == results
    assert results[0]


@pytest.fixture(scope="module")
def alt2():
    path = HAAR["frontalface_alt2"]
    return CascadeClassifier(path), cv2.CascadeClassifier(str(path))


@given(rngs, st.floats(1.05, 2.2), st.integers(0, 3))
@settings(max_examples=40)
def test_any_arguments(alt2, rng, factor, neighbours):
    size = rng.integers(10, 130, 2)
    image = cv2.resize(ASTRONAUT[50:180, 160:290, 1], size.tolist())
    least, most = (tuple(rng.integers(0, top, 2).tolist()) for top in (80, 200))
    ours, theirs = (c.detectMultiScale2(image, factor, neighbours, 0, least, most) for c in alt2)
    assert rows(ours[0]) == rows(theirs[0])
    assert type(ours[0]) is type(theirs[0])
    assert not neighbours or sorted(ours[1]) == sorted(theirs[1])


@given(rngs)
def test_resize_grey_and_grouping_equal_opencvs(rng):
    colour = rng.integers(0, 256, (*rng.integers(2, 70, 2), 3), dtype=np.uint8)
    grey = grey_from_bgr(colour)
    np.testing.assert_array_equal(grey, cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY))
    height, width = rng.integers(1, grey.shape, endpoint=True).tolist()
    expected = cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR_EXACT)
    np.testing.assert_array_equal(resize_exact(grey, height, width, (height, width)), expected)
    boxes = np.hstack([rng.integers(0, 40, (60, 2)), rng.integers(10, 60, (60, 1)).repeat(2, 1)])
    assert rows(group_rectangles(boxes, np.zeros(60), 1)[0]) == rows(
        cv2.groupRectangles(boxes.tolist(), 1, 0.2)[0]
    )


@pytest.mark.parametrize(
    "path",
    [HAAR["frontalface_alt2"], HAAR["frontalface_default"], LBP[0]],
    ids=lambda path: path.stem,
)
def test_an_imported_cascade_is_a_detector(path, tmp_path):
    detector = brfkit.load(path)
    found = detector.detect(ASTRONAUT)
    # In OpenCV too, the LBP cascade sees faces elsewhere in this picture.
    assert len(found) in ((1, 2, 3) if path in LBP else (1,))
    assert iou(found.boxes, FACE)[0, 0] > 0.6
    detector.save(tmp_path / "model.brf")
    assert_same_detections(brfkit.load(tmp_path / "model.brf").detect(ASTRONAUT), found)


@pytest.mark.parametrize(
    "path", [HAAR["lefteye_2splits"], HAAR["lowerbody"], LBP[0]], ids=lambda path: path.stem
)
def test_imported_cascades_export_to_onnx(path):
    detector = brfkit.load(path)
    view = detector.views[0]
    early = view.cascade.prefix(sum(map(len, view.cascade.stages()[:6])))
    detector = brfkit.Detector.of(
        [type(view)("x", view.frame, early, view.min_size)], detector.scan
    )
    image = ASTRONAUT[60:161, 170:281]
    assert len(expected := detector.detect(image, 0))
    assert same_detections(
        OnnxRunner(onnx_model(detector, None, None), ["x"]).detect(image, 0), expected
    )


def test_importing_needs_no_opencv():
    code = (
        f"import sys; sys.modules['cv2'] = None; import brfkit; print(brfkit.load({str(LBP[0])!r}))"
    )
    assert "Detector" in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.fixture(scope="module")
def trained(scenes):
    overrides = {"samples.positives": 600, "booster.stages": 4, "validation.share": 0.5}
    return brfkit.train(scenes, brfkit.load_spec("viola-jones", overrides))


@pytest.fixture(scope="module")
def exported(trained, tmp_path_factory):
    brfkit.export(trained, path := tmp_path_factory.mktemp("opencv") / "model.xml")
    return trained.views[0], path


@pytest.mark.parametrize("strategy", [None, "boundary-shift", "appended-stage"])
def test_opencv_decides_each_window_as_brfkit_does(
    trained, strategy, scenes, unseen_scenes, tmp_path
):
    detector = trained
    if strategy:
        unlabelled = without_boxes(example.image for example in generated_scenes(2, seed=8))
        detector = brfkit.refine(trained, scenes + unlabelled, strategy)
        assert not np.array_equal(detector.views[0].cascade.tables, trained.views[0].cascade.tables)
    brfkit.export(detector, path := tmp_path / "model.xml")
    (view,) = detector.views
    classifier, window = cv2.CascadeClassifier(str(path)), view.frame.window
    decisions = []
    for example in unseen_scenes:
        x1, y1, x2, y2 = example.boxes[0].astype(int)
        face = cv2.resize(example.image[y1:y2, x1:x2], (window.width, window.height))
        for shift, contrast in np.ndindex(8, 6):
            patch = np.roll(face, shift, axis=shift % 2) // (contrast + 1)
            planes, gains = view.frame.planes(patch[None]), view.frame.gains(patch[None])
            ours = len(
                PlaneScanner(view.cascade, view.frame.has_plain_bytes)(
                    planes, gains, range(1), range(1)
                )[0]
            )
            # One more row and column keep OpenCV from losing the only window.
            theirs = rows(classifier.detectMultiScale(np.pad(patch, (0, 1)), 2, 0))
            decisions.append((ours, int([0, 0, window.width, window.height] in theirs)))
    assert set(decisions) == {(0, 0), (1, 1)}


def test_the_file_keeps_to_openmvs_subset(exported):
    view, path = exported
    text = path.read_text()
    assert f"<stageNum>{len(view.cascade.stages())}<" in text
    assert text.count("<maxWeakCount>") == len(view.cascade.stages()) + 1
    rectangles = re.findall(r"<_>([^<\n]+)</_>", text)
    assert len(rectangles) >= 2 * len(view.cascade)
    assert all(re.fullmatch(r"\d+ \d+ \d+ \d+ -?\d\.", entry) for entry in rectangles)
    np.testing.assert_array_equal(
        brfkit.load(path).views[0].cascade.thresholds, view.cascade.thresholds
    )


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        ([], "its feature is hog"),
        (["feature.name=haar"], "not stumps"),
        (["feature.name=haar", "learner.name=threshold-stump"], "soft cascade"),
        (["feature.name=haar", "learner.name=threshold-stump", "booster.early=false"], "contrast"),
    ],
)
def test_other_models_are_refused_with_the_reason(scenes, tmp_path, overrides, reason):
    spec = brfkit.load_spec(QUICK, [*overrides, "booster.learners=8", "bootstrap.name=none"])
    with pytest.raises(brfkit.ModelError, match=f"{reason}.*--spec viola-jones"):
        brfkit.export(brfkit.train(scenes, spec), tmp_path / "model.xml")


@given(st.data(), st.sampled_from(["-1", "7", "99999", "0.5", "1e400", "nan", "x", "", "1 1"]))
@settings(max_examples=150)
def test_a_changed_number_runs_or_is_refused(exported, data, value):
    source = data.draw(st.sampled_from([exported[1], HAAR["license_plate_rus_16stages"], LBP[0]]))
    text = source.read_text()
    numbers = list(re.finditer(r"(?<=[>\s])-?\d[\d.e+-]*", text))
    number = numbers[data.draw(st.integers(0, len(numbers) - 1))]
    (path := exported[1].with_name("changed.xml")).write_text(
        text[: number.start()] + value + text[number.end() :]
    )
    with contextlib.suppress(brfkit.ModelError):
        assert np.isfinite(brfkit.load(path).detect(ASTRONAUT[:70, :70], 0).scores).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0 -1 0 ", "0 -1 999 ", "no feature 999"),
        ("0 -1 0 ", "0 -1 0 0. 0 -1 0 ", "a leaf more than its nodes"),
        ("<rects>\n          <_>", "<rects>\n          <_>99", "leaves the window"),
        ("HAAR", "HOG", "featureType is HOG"),
    ],
)
def test_wrong_indices_are_named(exported, tmp_path, old, new, message):
    (path := tmp_path / "bad.xml").write_text(exported[1].read_text().replace(old, new, 1))
    with pytest.raises(brfkit.ModelError, match=message):
        brfkit.load(path)


@given(rngs, st.integers(1, 4))
@settings(max_examples=25)
def test_crowds_are_grouped_as_opencv_groups_them(rng, neighbours):
    centres = np.hstack([rng.integers(0, 900, (700, 2)), rng.integers(10, 90, (700, 2))])
    boxes = rng.permutation(centres.repeat(rng.integers(1, 8, 700), axis=0))
    boxes += rng.integers(0, 4, boxes.shape)
    expected = cv2.groupRectangles(boxes.tolist(), neighbours, 0.2)
    groups = group_rectangles(boxes, np.zeros(len(boxes)), neighbours)
    for found, wanted in zip(groups[:2], expected, strict=True):
        np.testing.assert_array_equal(found, wanted)
