import re
from pathlib import Path

import pytest

import brfkit
from brfkit.datasets.dataset import Dataset, Example
from brfkit.studies.runs import plan, subset
from brfkit.studies.study import load_study
from brfkit.training.spec import read_toml

BENCHMARKS = Path(__file__).parents[2] / "benchmarks" / "studies"
TEXT = """
[grid]
learner.bits = [3, 4]
"feature.name" = ["hog", "haar"]

[[data]]
name = "scenes"
train = { path = "train" }
tests = [{ path = "test" }]
"""


def test_a_grid_gives_every_combination(folder):
    (folder / "bits.toml").write_text(TEXT)
    study = load_study(folder / "bits.toml")
    assert study.title == "bits"
    assert [(v.name, v.spec.learner.bits, v.spec.feature.name) for v in study.variants] == [
        ("learner.bits=3, hog", 3, "hog"),
        ("learner.bits=3, haar", 3, "haar"),
        ("learner.bits=4, hog", 4, "hog"),
        ("learner.bits=4, haar", 4, "haar"),
    ]


def test_data_starts_at_the_data_folder_and_specs_at_the_study(folder):
    (folder / "elsewhere").mkdir()
    (folder / "elsewhere/mine.toml").write_text("booster.learners = 7")
    path = folder / "elsewhere/study.toml"
    path.write_text('spec = "mine.toml"' + TEXT)
    with pytest.raises(brfkit.DataError, match=r"study.toml: data\[0\].train: .*does not exist"):
        load_study(path)
    study = load_study(path, folder)
    assert len(study.data[0].train) == 10
    assert study.variants[0].spec.booster.learners == 7


def test_variants_share_budgets_unless_one_is_set_by_name(study):
    variants = [{"name": "base"}, {"name": "paper", "spec": "brf-paper"}]
    fair = load_study(study | {"variants": variants})
    assert [variant.spec.samples.negatives for variant in fair.variants] == [600, 600]
    assert fair.variants[1].spec.learner.bits == 7
    assert fair.notes() == []
    variants[1]["set"] = {"samples.negatives": 900}
    (note,) = load_study(study | {"variants": variants}).notes()
    assert "samples.negatives" in note


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": [1]}, "study.seed: unknown option. Did you mean 'seeds'? Allowed: baselines"),
        ({"seeds": [0, -1]}, "seeds: expected a whole number from 0, got -1"),
        ({"seeds": [1, 1]}, "seeds: 1 occurs twice"),
        ({"seeds": []}, "seeds: a study needs at least one"),
        ({"sizes": ["half"]}, "sizes: expected a whole number from 1 or 'all'"),
        ({"sizes": [11]}, "sizes: 11 is more than the 10 training images"),
        ({"grid": [1]}, "grid: expected a table"),
        ({"grid": {"learner.bits": []}}, "grid.learner.bits: give at least one value"),
        ({"grid": {"learner.bit": [3]}}, "learner.bit: unknown option. Did you mean 'bits'?"),
        ({"variants": [{}]}, "variants[0].name: missing"),
        ({"variants": [{"name": "a"}, {"name": "a"}]}, "'a' occurs twice"),
        ({"variants": []}, "nothing to compare"),
        ({"baselines": [{"path": "absent.brf"}]}, "baselines[0]: "),
        ({"baselines": [{"path": "a", "data": "scene"}]}, "Did you mean 'scenes'?"),
        ({"data": [{"name": "a"}]}, "data[0].train: missing"),
    ],
)
def test_mistakes_in_a_study_are_named(study, change, message):
    with pytest.raises(brfkit.BrfkitError, match=re.escape(message)):
        list(plan(load_study(study | change)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"minsize": 3}, "minsize: unknown option. Did you mean 'min_size'?"),
        ({"rule": "uiuk"}, "rule: expected 'iou' or 'uiuc', got 'uiuk'. Did you mean 'uiuc'?"),
        ({"rule": "uiuc", "iou": 0.3}, "iou: the rule 'uiuc' has a fixed limit"),
        ({"min_size": 40, "max_size": 30}, "max_size: 30 is below the min_size of 40"),
        ({"labels": [1]}, "labels: expected text, got 1"),
    ],
)
def test_mistakes_in_a_test_set_are_named(study, change, message):
    study["data"][0]["tests"][0] |= change
    with pytest.raises(brfkit.SpecError, match=re.escape(f"data[0].tests[0].{message}")):
        load_study(study)


def test_subsets_nest_and_keep_the_share_of_empty_images(scenes):
    image = scenes.examples[0].image.copy()
    data = scenes + Dataset([Example(image, (120, 160)) for _ in range(40)], [])
    small, large = subset(data, 5, seed=0), subset(data, 10, seed=0)
    assert (sum(bool(example.labels) for example in small), len(small)) == (5, 15)
    assert set(small) < set(large)
    assert set(small) != set(subset(data, 5, seed=1))


@pytest.mark.parametrize(
    ("name", "variants"),
    [("all-parts", 24), ("ferns-figure-2", 1), ("ferns-figure-4", 6), ("ferns-figure-5b", 6)],
)
def test_the_benchmarks_variants_are_valid(study, name, variants):
    table = read_toml(BENCHMARKS / f"{name}.toml") | {"data": study["data"]}
    assert len(load_study(table).variants) == variants
