import pickle
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest
from brfkit_resnet_verifier import ResNet18
from brfkit_resnet_verifier.weights import read_resnet
from safetensors.numpy import save_file

import brfkit
from brfkit.testing import generated_scenes, parametrize_with_checks

SMALL = {"weights": ".", "examples": 2000, "quick_examples": 20_000}


@pytest.fixture(autouse=True)
def beside_the_weights(folder, monkeypatch):
    monkeypatch.chdir(folder)


@parametrize_with_checks(ResNet18(**SMALL))
def test_conformance(check):
    check()


def test_a_model_needs_neither_the_package_nor_the_weights(tmp_path):
    spec = {
        "verifier": {"name": "resnet18", **SMALL},
        "samples": {"positives": 600, "negatives": 600},
        "validation": {"keep_verifier": "always"},
    }
    detector = brfkit.train(generated_scenes(12, seed=1), spec, threads=1)
    detector.save(tmp_path / "model.brf")
    program = (
        "import sys; sys.modules['brfkit_resnet_verifier'] = None\n"
        "import brfkit, brfkit.testing\n"
        "image = brfkit.testing.generated_scenes(1, seed=2).examples[0].image\n"
        "print(brfkit.load('model.brf').detect(image).boxes.tolist())"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    boxes = detector.detect(generated_scenes(1, seed=2).examples[0].image).boxes.tolist()
    assert boxes
    assert printed.strip() == str(boxes)


def test_a_folder_without_weights_is_named(tmp_path):
    with pytest.raises(brfkit.SpecError, match=r"there is no file .*model\.safetensors"):
        read_resnet(str(tmp_path), 2)


def test_a_pickle_is_refused(tensors, tmp_path):
    (tmp_path / "resnet18.pth").write_bytes(pickle.dumps(tensors["bn1.bias"]))
    with pytest.raises(brfkit.SpecError, match=r"resnet18\.pth is not .* safetensors format"):
        read_resnet(str(tmp_path / "resnet18.pth"), 2)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("layer1.0.conv1.weight", np.ones((64, 64, 1, 1)), r"no layer1\.0\.conv1\.weight of shape"),
        ("layer1.2.conv1.weight", np.ones((64, 64, 3, 3)), "more than two blocks"),
        ("bn1.bias", np.full(64, np.nan), r"bn1\.bias is not finite"),
    ],
)
def test_another_network_is_refused(tensors, tmp_path, name, values, cause):
    save_file(tensors | {name: values}, tmp_path / "model.safetensors")
    with pytest.raises(brfkit.SpecError, match=cause):
        read_resnet(str(tmp_path), 2)


def test_a_failed_download_says_what_to_do(monkeypatch):
    def fail(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    with pytest.raises(brfkit.SpecError, match=r"no route.*verifier\.weights"):
        read_resnet("", 2)
