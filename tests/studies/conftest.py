import pytest

from brfkit.testing import generated_scenes
from tests.helpers import QUICK, write_coco


@pytest.fixture
def folder(tmp_path):
    write_coco(generated_scenes(10, seed=1), tmp_path / "train")
    write_coco(generated_scenes(6, seed=2), tmp_path / "test")
    return tmp_path


@pytest.fixture
def study(folder):
    return {
        "spec": QUICK,
        "set": {"booster.learners": 16, "bootstrap.rounds": 0},
        "data": [
            {
                "name": "scenes",
                "train": {"path": folder / "train"},
                "tests": [{"path": folder / "test"}],
            }
        ],
    }
