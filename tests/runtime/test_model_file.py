import contextlib
import json
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import brfkit
from brfkit.model.model_file import pack, unpack
from tests.helpers import assert_same_detections

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(scope="module")
def saved(detector, tmp_path_factory):
    detector.save(path := tmp_path_factory.mktemp("model") / "model.brf")
    return path


def load_bytes(content, beside):
    (path := beside.with_name("changed.brf")).write_bytes(content)
    return brfkit.load(path)


def test_round_trip(detector, saved, unseen_scenes, tmp_path):
    loaded = brfkit.load(saved)
    image = unseen_scenes.examples[0].image
    assert_same_detections(loaded.detect(image, 0), detector.detect(image, 0))
    assert loaded.record["plugins"] == {"brfkit": brfkit.__version__}
    assert brfkit.load_spec(loaded.record["spec"]).samples.positives == 600
    loaded.save(tmp_path / "again.brf")
    assert (tmp_path / "again.brf").read_bytes() == saved.read_bytes()


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_file_of_each_format_gives_its_old_detections(name, tmp_path):
    expected, opened = (
        json.loads((FIXTURES / f"{name}.json").read_text()),
        brfkit.load(FIXTURES / f"{name}.brf"),
    )
    opened.save(tmp_path / "again.brf")
    for detector in opened, brfkit.load(tmp_path / "again.brf"):
        found = detector.detect(FIXTURES / f"{name}.png")
        assert detector.record == unpack((FIXTURES / f"{name}.brf").read_bytes())[0]["record"]
        assert found.labels.tolist() == expected["labels"]
        np.testing.assert_allclose(found.scores, expected["scores"], atol=1e-5)
        for key in expected.keys() - {"labels", "scores"}:
            np.testing.assert_allclose(getattr(found, key), expected[key], atol=1e-3)


def test_a_failed_save_leaves_the_earlier_file(detector, tmp_path, monkeypatch):
    (path := tmp_path / "model.brf").write_text("earlier")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(brfkit.BrfkitError, match="No space left"):
        detector.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_newer_file_says_so(saved):
    description, arrays = unpack(saved.read_bytes())
    with pytest.raises(brfkit.ModelError, match=r"format version 99.*Upgrade"):
        load_bytes(pack(description | {"format_version": 99}, arrays), saved)


@pytest.mark.parametrize("content", [b"", b"not a model", b"\x80\x04\x95" * 20])
def test_other_files(saved, content):
    with pytest.raises(
        brfkit.ModelError, match=r"changed\.brf is damaged or is not a brfkit model"
    ):
        load_bytes(content, saved)


@given(st.data())
def test_any_cut_or_changed_byte_is_noticed(saved, data):
    content = bytearray(saved.read_bytes())
    place = data.draw(st.integers(0, len(content) - 1))
    with pytest.raises(brfkit.ModelError):
        load_bytes(content[:place], saved)
    content[place] ^= 0x55
    with pytest.raises(brfkit.ModelError):
        load_bytes(content, saved)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("probes", lambda array: array + np.int16([20, 0, 0, 0])),
        ("probes", lambda array: array - np.int16([0, array[..., 1].min() + 1, 0, 0])),
        ("probes", lambda array: array + np.int16([0, 0, 20, 0])),
        ("probes", lambda array: array[:-1]),
        ("probes", lambda array: array.astype(np.int64)),
        ("tables", lambda array: array[:-1]),
        ("test_counts", lambda array: array + 4),
        ("test_counts", lambda array: array * 0),
        ("thresholds", lambda array: array * np.nan),
        ("floors", lambda array: array * np.nan),
        ("restarts", lambda array: array[None]),
        ("box.probes", lambda array: array + np.int16([0, 1, 0, 0])),
        ("box.probes", lambda array: array[:, :0]),
        ("box.coefficients", lambda array: array[:-1]),
        ("box.coefficients", lambda array: array * np.nan),
    ],
)
def test_wrong_arrays_never_reach_a_kernel(saved, name, change):
    description, arrays = unpack(saved.read_bytes())
    arrays[f"0.{name}"] = change(arrays[f"0.{name}"])
    with pytest.raises(brfkit.ModelError, match="damaged"):
        load_bytes(pack(description, arrays), saved)


def _places(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            if key != "record":
                yield from _places(value[key])


@given(st.data(), st.sampled_from([None, -1, 0, 1, 3, 2.5, 250, 10**30, "x", True, [], {}]))
@settings(max_examples=600)
def test_any_description_loads_and_runs_or_is_refused(saved, data, value):
    path = data.draw(st.sampled_from([saved, FIXTURES / "format-2.brf"]))
    description, arrays = unpack(path.read_bytes())
    places = list(_places(description))
    parent, key = places[data.draw(st.integers(0, len(places) - 1))]
    parent[key] = value
    with contextlib.suppress(brfkit.ModelError, brfkit.PluginError):
        found = load_bytes(pack(description, arrays), saved).detect(np.eye(40, dtype=np.uint8), 0)
        assert np.isfinite(found.boxes).all()
