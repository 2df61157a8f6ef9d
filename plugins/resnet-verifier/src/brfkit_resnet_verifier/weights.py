"""Finding and reading the weights of a ResNet-18, named as in timm and torchvision."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from brfkit.plugin import Array, SpecError

HUB_MODEL, HUB_REVISION = "timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf"
FILE_NAME = "model.safetensors"

_STAGE_CHANNELS = 64, 128, 256, 512
_NORM_EPSILON = 1e-5


class Filters(NamedTuple):
    """A convolution with its batch norm folded in. weights: (kernel, kernel, inputs, outputs)."""

    weights: Array
    bias: Array
    stride: int
    padding: int


class Residual(NamedTuple):
    """Gives relu(second(relu(first(x))) + shortcut(x)). With no shortcut, x is added as it is."""

    first: Filters
    second: Filters
    shortcut: Filters | None


class ResNet(NamedTuple):
    """stem: reads normalised RGB, and is followed by a ReLU and 3 x 3 max pooling."""

    stem: Filters
    stages: list[list[Residual]]


def read_resnet(location: str, stages: int) -> ResNet:
    """The first stages, from a safetensors file, its folder or, if `location` is empty, the hub."""
    path = Path(location).expanduser() if location else _downloaded()
    if path.is_dir():
        path /= FILE_NAME
    if not path.is_file():
        raise SpecError(f"verifier.weights: there is no file {path}.")
    try:
        return _resnet(load_file(path), stages)
    except (OSError, SafetensorError, TypeError, ValueError) as error:
        raise SpecError(
            f"verifier.weights: {path} is not a ResNet-18 in the safetensors format ({error}). "
            f"Use the {FILE_NAME} of {HUB_MODEL}, or a file with the same tensors."
        ) from error


def _downloaded() -> Path:
    # Every brfkit command imports this package, and few of them need the hub's client.
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(HUB_MODEL, FILE_NAME, revision=HUB_REVISION))
    except Exception as error:  # The client's errors have no common base.
        raise SpecError(
            f"Cannot download {HUB_MODEL} from the Hugging Face hub ({error}). Fetch its "
            f"{FILE_NAME} some other way, and give the path in verifier.weights."
        ) from error


def _resnet(tensors: Mapping[str, Array], stages: int) -> ResNet:
    def tensor(name: str, *shape: int) -> Array:
        if name not in tensors or tensors[name].shape != shape:
            raise ValueError(f"it has no {name} of shape {shape}")
        if not np.isfinite(tensors[name]).all():
            raise ValueError(f"{name} is not finite")
        return tensors[name].astype(float)

    def folded(
        name: str, norm: str, inputs: int, outputs: int, kernel: int, stride: int
    ) -> Filters:
        weights = tensor(f"{name}.weight", outputs, inputs, kernel, kernel).transpose(2, 3, 1, 0)
        gain, shift, mean, variance = (
            tensor(f"{norm}.{part}", outputs)
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + _NORM_EPSILON)
        return Filters(weights * gain, shift - mean * gain, stride, kernel // 2)

    def residual(name: str, inputs: int, outputs: int) -> Residual:
        stride = outputs // inputs
        shortcut = f"{name}.downsample.0", f"{name}.downsample.1"
        return Residual(
            folded(f"{name}.conv1", f"{name}.bn1", inputs, outputs, 3, stride),
            folded(f"{name}.conv2", f"{name}.bn2", outputs, outputs, 3, 1),
            folded(*shortcut, inputs, outputs, 1, stride) if stride > 1 else None,
        )

    inputs = _STAGE_CHANNELS[0]
    network = ResNet(folded("conv1", "bn1", 3, inputs, 7, 2), [])
    if "layer1.2.conv1.weight" in tensors:
        raise ValueError("its first stage has more than two blocks")
    for number, outputs in enumerate(_STAGE_CHANNELS[:stages], 1):
        first = residual(f"layer{number}.0", inputs, outputs)
        network.stages.append([first, residual(f"layer{number}.1", outputs, outputs)])
        inputs = outputs
    return network
