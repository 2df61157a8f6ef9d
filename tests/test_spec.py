from typing import Literal

import attrs
import numpy as np
import pytest

import brfkit
from brfkit.plugin import option
from brfkit.training.spec import presets


@pytest.mark.parametrize("name", presets())
def test_presets_resolve_and_round_trip(name):
    spec = brfkit.load_spec(name)
    assert brfkit.load_spec(spec.to_dict()) == spec == brfkit.load_spec(spec)


def test_the_paper_preset_has_the_papers_numbers():
    spec = brfkit.load_spec("brf-paper")
    assert (spec.booster.learners, spec.learner.pool, spec.learner.bits) == (100, 10, 7)
    assert (spec.samples.overlap, spec.booster.shrinkage, spec.bootstrap.positives) == (
        0.3,
        1,
        True,
    )
    extras = spec.samples.jitter, spec.samples.mirror, spec.booster.early, spec.booster.balanced
    assert not any(extras)


def test_file_mapping_and_overrides_agree(tmp_path):
    text = "\ufeff# mine\r\n[learner]\r\nbits = 7\r\n\r\n[samples]\r\nmirror = false\r\n"
    (path := tmp_path / "spec.toml").write_bytes(text.encode())
    expected = brfkit.load_spec({"learner": {"bits": np.int64(7)}, "samples": {"mirror": False}})
    assert (expected.learner.bits, expected.learner.name) == (7, "random-fern")
    assert brfkit.load_spec(path) == expected
    assert brfkit.load_spec(overrides=["learner.bits = 7", "samples.mirror=False"]) == expected


def test_a_new_name_drops_the_former_parts_options():
    spec = brfkit.load_spec("brf-paper", ["learner.rows=99", "learner.name=threshold-stump"])
    assert spec.to_dict()["learner"] == {"name": "threshold-stump", "candidates": 512, "rows": 99}
    assert brfkit.load_spec("brf-paper", ["learner.name=random-fern"]).learner.bits == 7


def test_values_as_people_type_them():
    spec = brfkit.load_spec({"window": {"size": "AUTO", "cell": 4.0}}, ["booster.shrinkage=.5"])
    assert (spec.window.size, repr(spec.window.cell), spec.booster.shrinkage) == ("auto", "4", 0.5)
    assert brfkit.load_spec({"samples": {"jitter": np.False_}}).samples.jitter is False


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("lerner.bits=5", "lerner: a spec has no such table. Did you mean 'learner'"),
        ("learner.bitz=5", "learner.bitz: unknown option. Did you mean 'bits'.*candidates"),
        ("learner.bits=9", "learner.bits: expected a whole number from 1 up to 8, got 9"),
        ("learner.bits=2.5", "expected a whole number"),
        ("booster.shrinkage=2.", "got 2.0"),
        ("booster.shrinkage=.001", "got 0.001"),
        ("learner.bits=true", "expected a whole number"),
        ("booster.shrinkage=nan", "booster.shrinkage: expected a number"),
        ("samples.jitter=1", "expected true or false"),
        ("learner.search=gredy", "'greedy' or 'pool'.*Did you mean 'greedy'"),
        ("feature.name=HOGG", "feature.name: there is no feature 'HOGG'. Did you mean 'hog'"),
        ("learner=5", "name a table and a key"),
        ("learner.bits", "table.key=value"),
    ],
)
def test_mistakes_give_path_and_remedy(override, message):
    with pytest.raises(brfkit.SpecError, match=message):
        brfkit.load_spec(overrides=[override])


def test_wrong_sources(tmp_path):
    with pytest.raises(brfkit.SpecError, match="Did you mean 'brf-paper'"):
        brfkit.load_spec("brf_paper")
    with pytest.raises(brfkit.SpecError, match="expected a table"):
        brfkit.load_spec({"feature": "hog"})
    (path := tmp_path / "bad.toml").write_text("[learner]\nbits = 0,5")
    with pytest.raises(brfkit.SpecError, match=r"bad\.toml is not valid TOML.*line 2"):
        brfkit.load_spec(path)


def test_an_option_may_be_annotated_with_a_type_alias():
    type Side = Literal["left", "right"]
    type Margin = int | Side

    @attrs.frozen
    class Options:
        margin: Margin = option(1, low=0)  # noqa: RUF009

    assert [Options(value).margin for value in (3, "Left")] == [3, "left"]
    with pytest.raises(brfkit.SpecError, match="a whole number from 0 or 'left' or 'right'"):
        Options("top")
