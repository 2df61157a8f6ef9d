"""An importer for a made-up format, written with nothing but `brfkit.plugin`."""

import json

import attrs
import numpy as np
import pytest

import brfkit
from brfkit.plugin import (
    Calibration,
    Cascade,
    Detector,
    Frame,
    Importer,
    ModelError,
    ScanSettings,
    Split,
    View,
    WeakLearner,
    Window,
    feature_named,
    using_parts,
)


@attrs.frozen
class Edges(Importer):
    """Square windows whose left half is brighter than the right by some standard deviations."""

    name = "edges"
    suffix = ".json"

    def load(self, path):
        try:
            rule = json.loads(path.read_text())
            label, side, contrast = rule["label"], rule["side"], rule["contrast"]
        except (ValueError, KeyError) as error:
            raise ModelError(f"{path} holds no rule: {error}") from None
        # With cells of one pixel, haar's only plane is the integral image.
        frame = Frame(feature_named("haar"), Window(side, side, 1, 1, side, side))
        top = [(0, 0, 0, 1), (0, 0, side // 2, -2), (0, 0, side, 1)]
        probe = top + [(0, side, column, -weight) for _, _, column, weight in top]
        stump = WeakLearner(Split([probe], [contrast]), np.array([-1.0, 1.0]), floor=0)
        view = View(label, frame, Cascade.of([stump]), min_size=side)
        return Detector.of([view], ScanSettings(), Calibration(slope=2))

    def recognises(self, path):
        return path.read_bytes().startswith(b'{"label"')


@pytest.mark.parametrize("name", ["rule.json", "rule.txt"])
def test_an_importer_needs_only_public_names(tmp_path, name):
    (path := tmp_path / name).write_text('{"label": "edge", "side": 12, "contrast": 1.4}')
    image = np.zeros((12, 60), np.uint8)
    image[:, :36] = 200
    with using_parts(Edges):
        detector = brfkit.load(path)
    detector.save(tmp_path / "model.brf")
    ((box, score, label),) = brfkit.load(tmp_path / "model.brf").detect(image, max_size=12)
    assert (box, score, label) == ([30, 0, 42, 12], pytest.approx(0.881, abs=1e-3), "edge")
    assert not len(detector.detect(image[:, ::-1]))


def test_a_file_that_no_importer_knows_is_no_model(tmp_path):
    (path := tmp_path / "notes.txt").write_text("Buy tea.")
    with using_parts(Edges), pytest.raises(brfkit.ModelError, match=r"notes\.txt"):
        brfkit.load(path)
