"""The integer layers, against a float ResNet that reads RGB and the tensors as they are stored."""

import numpy as np
import pytest
from brfkit_resnet_verifier.trunk import Trunk
from brfkit_resnet_verifier.weights import FILE_NAME, HUB_MODEL, HUB_REVISION, read_resnet
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors.numpy import load_file
from skimage.data import astronaut

from brfkit.plugin import Pooling


def taps(maps, kernel, stride, padding):
    """Each place in the kernel, with the values that it meets."""
    maps = np.pad(maps, ((0, 0), (padding, padding), (padding, padding), (0, 0)))
    reach = maps.shape[1] - kernel + 1
    for y, x in np.ndindex(kernel, kernel):
        yield (y, x), maps[:, y : y + reach : stride, x : x + reach : stride]


def convolve(maps, weights, stride, padding):
    met = taps(maps, len(weights), stride, padding)
    return sum(np.tensordot(values, weights[place], 1) for place, values in met)


def float_stages(tensors, rgb):
    def layer(maps, name, norm, stride, padding):
        maps = convolve(maps, tensors[f"{name}.weight"].transpose(2, 3, 1, 0), stride, padding)
        maps -= tensors[f"{norm}.running_mean"]
        maps /= np.sqrt(tensors[f"{norm}.running_var"] + 1e-5)
        return maps * tensors[f"{norm}.weight"] + tensors[f"{norm}.bias"]

    maps = ((rgb / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32)
    maps = layer(maps, "conv1", "bn1", 2, 0).clip(0)
    maps = np.max([values for _, values in taps(maps, 3, 2, 1)], axis=0)
    for stage in (1, 2, 3):
        for block in (f"layer{stage}.0", f"layer{stage}.1"):
            stride = 2 if f"{block}.downsample.0.weight" in tensors else 1
            inner = layer(maps, f"{block}.conv1", f"{block}.bn1", stride, 1).clip(0)
            if stride == 2:
                maps = layer(maps, f"{block}.downsample.0", f"{block}.downsample.1", 2, 0)
            maps = (layer(inner, f"{block}.conv2", f"{block}.bn2", 1, 1) + maps).clip(0)
        yield maps


def integer_maps(layers, patches):
    maps = [patches.astype(np.float32)]
    for layer in layers:
        source = maps[layer.source]
        if isinstance(layer, Pooling):
            met = [values for _, values in taps(source, layer.kernel, layer.stride, layer.padding)]
            maps.append(np.max(met, axis=0))
        else:
            sums = convolve(source, layer.weights, layer.stride, layer.padding) + layer.bias
            added = maps[layer.addend] * layer.addend_scale if layer.addend >= 0 else 0
            maps.append(np.floor((sums * layer.scales + added).clip(0, 127)).astype(np.float32))
    return maps


def photograph(channels):
    """Some squares of it in RGB or grey, and as brfkit's patches."""
    corners = np.random.default_rng(0).integers(180, size=(40, 2))
    rgb = np.array([astronaut()[::2, ::2][y : y + 69, x : x + 69] for y, x in corners], int)
    grey = (rgb @ [77, 150, 29] + 128 >> 8)[..., None]
    patches = np.concatenate([grey, rgb[..., [2, 0]] - grey + 256 >> 1], axis=3) >> 1
    return rgb if channels == 3 else grey, patches[..., :channels].astype(np.uint8)


def errors(path, channels):
    """For each stage, the norm of the error over that of the map."""
    pixels, patches = photograph(channels)
    trunk = Trunk(read_resnet(str(path), 3), patches[8:])
    maps = integer_maps(trunk.layers, patches[:8])
    expected = float_stages(load_file(path), pixels[:8])
    return [
        np.linalg.norm(maps[stage.number] * stage.units - values) / np.linalg.norm(values)
        for stage, values in zip(trunk.stages, expected, strict=True)
    ]


@pytest.mark.parametrize("channels", [1, 3])
def test_integer_stages_match_floats(folder, channels):
    assert max(errors(folder / FILE_NAME, channels)) < 0.05


def test_the_joined_map_holds_the_means_of_the_later_stages(folder):
    _, patches = photograph(3)
    trunk = Trunk(read_resnet(str(folder), 3), patches[:4])
    maps = integer_maps(trunk.joined(4), patches[:4])
    second, third = (maps[stage.number] for stage in trunk.stages[1:])
    means = second.reshape(4, 4, 2, 4, 2, 128).mean(axis=(2, 4))
    np.testing.assert_allclose(maps[-1][..., :128], (means * 2**0.5).clip(0, 127), atol=0.51)
    np.testing.assert_array_equal(maps[-1][..., 128:], third)


def test_the_hubs_weights_are_the_default_and_survive_rounding():
    try:
        path = hf_hub_download(HUB_MODEL, FILE_NAME, revision=HUB_REVISION)
    except LocalEntryNotFoundError:
        pytest.skip("The hub cannot be reached.")
    np.testing.assert_array_equal(read_resnet("", 1).stem.bias, read_resnet(path, 1).stem.bias)
    assert max(errors(path, 3)) < 0.2
