import numpy as np
import pytest
from safetensors.numpy import save_file


@pytest.fixture(scope="session")
def tensors():
    """Random weights with the names and shapes of a ResNet-18's first three stages."""
    rng, made = np.random.default_rng(0), {}

    def add(name, norm, inputs, outputs, kernel):
        spread = (1.5 / (inputs * kernel**2)) ** 0.5
        made[f"{name}.weight"] = rng.normal(0, spread, (outputs, inputs, kernel, kernel))
        made[f"{norm}.weight"], made[f"{norm}.running_var"] = rng.uniform(0.5, 1.5, (2, outputs))
        made[f"{norm}.bias"], made[f"{norm}.running_mean"] = rng.normal(0, 0.2, (2, outputs))

    add("conv1", "bn1", 3, 64, 7)
    inputs = 64
    for stage, outputs in enumerate((64, 128, 256), 1):
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            add(f"{block}.conv1", f"{block}.bn1", inputs, outputs, 3)
            add(f"{block}.conv2", f"{block}.bn2", outputs, outputs, 3)
            if inputs != outputs:
                add(f"{block}.downsample.0", f"{block}.downsample.1", inputs, outputs, 1)
            inputs = outputs
    return {name: values.astype(np.float32) for name, values in made.items()}


@pytest.fixture(scope="session")
def folder(tensors, tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    save_file(tensors, folder / "model.safetensors")
    return folder
