"""Cutting crops out of an image as a network's inputs, as a worse camera might have seen them."""

from typing import Any, NamedTuple

import numpy as np

from brfkit.kernels.jit import bare_kernel
from brfkit.kernels.workspace import flat, take
from brfkit.model.layers import Layer, map_shapes
from brfkit.model.patch import Patch
from brfkit.runtime.interpreted_feature import InterpretedFeature, kernel_of
from brfkit.runtime.layers import BATCH, run_layers
from brfkit.runtime.looks import input_bytes, patch_to_input, size_code
from brfkit.runtime.octaves import Octaves
from brfkit.runtime.packed_networks import Networks, pack_networks
from brfkit.runtime.patches import Placement, cut_patch
from brfkit.support.arrays import Array, Bytes, Rng, record_type

DISTORTION = record_type(
    f4="contrast brightness saturation blue red size_factor",
    i4="noise noise_start top bottom left right",
)
"""Factors on and shifts of brightness and colour; a factor on the size that the network is told;
the strength of noise and where it is read; and a rectangle of the patch that is hidden."""

_NOISE = np.random.default_rng(0).normal(0, 16, 1 << 19).clip(-127, 127).astype(np.int8)
"""In sixteenths of a standard deviation."""
_CONTRAST, _BRIGHTNESS, _SATURATION, _TINT, _MOST_NOISE = 0.3, 20, 0.25, 4, 5
"""Standard deviations, of a logarithm or in levels. Each patch gets a random share of them, since
faint textures such as a surface's defects are learnt only from patches that keep them."""
_SIZE_NOISE = 0.1
"""The network is told a box's size only roughly, so that it cannot know an object by that alone."""
_GREY_SHARE, _HIDDEN_SHARE = 0.1, 0.25
"""Of the patches: those in grey, so that grey images work too, and those with a part hidden."""


def random_distortions(count: int, side: int, inverted: float, rng: Rng) -> Array:
    """DISTORTION records for patches of this side. inverted: as in `Symmetries`."""
    drawn, strength = np.zeros(count, DISTORTION), rng.random(count)
    in_colour = rng.random(count) >= _GREY_SHARE
    drawn["contrast"] = rng.lognormal(0, _CONTRAST * strength)
    drawn["contrast"][rng.random(count) * (1 + inverted) < inverted] *= -1
    drawn["brightness"] = rng.normal(0, _BRIGHTNESS * strength)
    drawn["saturation"] = rng.lognormal(0, _SATURATION * strength) * in_colour
    drawn["blue"], drawn["red"] = rng.normal(0, _TINT * strength, (2, count)) * in_colour
    drawn["size_factor"] = rng.lognormal(0, _SIZE_NOISE, count)
    drawn["noise"] = (strength * rng.random(count)) ** 3 * _MOST_NOISE * 16
    drawn["noise_start"] = rng.integers(len(_NOISE) - side * side, size=count)
    spans = rng.uniform(0.15, 0.45, (2, count)) * side * (rng.random(count) < _HIDDEN_SHARE)
    corners = rng.random((2, count)) * (side - spans)
    (drawn["top"], drawn["left"]), (drawn["bottom"], drawn["right"]) = corners, corners + spans
    return drawn


class InputCutter:
    """Gives the map that a patch and some frozen layers make of each crop.

    shape: that map's (side, side, channels), with channels padded as in the pipeline.
    """

    def __init__(self, patch: Patch, frozen: tuple[Layer, ...] = ()) -> None:
        shapes = map_shapes(*patch.input_shape, frozen)
        self._networks = pack_networks([(patch, frozen, shapes)])
        self._feature = kernel_of([patch.frame]) if patch.frame else _NoFeature()
        self._cut = _cut_inputs if isinstance(self._feature, InterpretedFeature) else _compiled
        (network,), layers = self._networks.networks, self._networks.layers
        self.side, (side, self.channels) = patch.size + 2 * patch.margin, shapes[-1]
        self.shape = side, side, int(network.outputs)
        self._start = int(layers[-1].target) if frozen else 0
        self._scratch_bytes = (
            BATCH * (network.map_bytes + 8) + input_bytes(network, self._feature) + 256
        )

    def cut(
        self,
        octaves: Octaves,
        crops: Array,
        distortions: Array,
        rows: Array,
        inputs: Bytes,
        codes: Array,
    ) -> None:
        """Fill these rows of `inputs` and `codes` from the same CROP records, all of one image."""
        scratch = np.empty(self._scratch_bytes, np.uint8)
        lines = inputs.reshape(len(inputs), -1)
        self._cut(
            self._networks,
            self._feature,
            octaves,
            crops,
            distortions,
            _NOISE,
            rows,
            self._start,
            lines,
            codes,
            scratch,
        )


class _NoFeature(NamedTuple):
    """Stands in where the network reads pixels, and is never called."""

    def scratch_bytes(self, channels: int, height: int, width: int, cell: int) -> int:
        return 0

    def planes(self, image: Bytes, cell: int, planes: Array, scratch: Bytes) -> None:
        pass


@bare_kernel
def _distort(patch: Bytes, distortion: Any, noise: Array) -> None:
    brightness, grain = flat(patch[0]), noise[distortion.noise_start :]
    gain, strength = np.int32(256 * distortion.contrast), distortion.noise
    offset = np.int32(256 * (128.5 + distortion.brightness) - 128 * gain)
    for place in range(len(brightness)):
        value = np.int32(brightness[place] * gain + offset + grain[place] * strength)
        brightness[place] = min(max(np.int32(value >> 8), np.int32(0)), np.int32(255))
    for channel in range(1, len(patch)):
        colour, gain = flat(patch[channel]), np.int32(256 * distortion.saturation)
        tint = distortion.blue if channel == 1 else distortion.red
        offset = np.int32(256 * (128.5 + tint) - 128 * gain)
        for place in range(len(colour)):
            value = np.int32(colour[place] * gain + offset)
            colour[place] = min(max(np.int32(value >> 8), np.int32(0)), np.int32(255))
    for channel in range(len(patch) if distortion.bottom > distortion.top else 0):
        tone = patch[channel, distortion.top, distortion.left]
        for row in range(distortion.top, distortion.bottom):
            for column in range(distortion.left, distortion.right):
                patch[channel, row, column] = tone


@bare_kernel
def _copy(source: Bytes, target: Bytes) -> None:
    for place in range(len(target)):
        target[place] = source[place]


def _cut_inputs(
    networks: Networks,
    feature: Any,
    octaves: Octaves,
    crops: Array,
    distortions: Array,
    noise: Array,
    rows: Array,
    start: int,
    inputs: Bytes,
    codes: Array,
    scratch: Bytes,
) -> None:
    network = networks.networks[0]
    side, scale = network.patch_size + 2 * network.margin, network.context / network.patch_size
    maps, scratch = take(scratch, BATCH * network.map_bytes, np.uint8)
    batch_codes, scratch = take(scratch, (BATCH, 2), np.int32)
    no_outputs, scratch = take(scratch, (0, 0), np.float32)
    patch, scratch = take(scratch, (network.channels, side, side), np.uint8)
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        for index, row in enumerate(batch):
            crop, size = crops[row], distortions[row].size_factor
            across, down = crop.width * scale, crop.height * scale
            placement = Placement(
                crop.x,
                crop.y,
                across * crop.right_x,
                across * crop.right_y,
                down * crop.down_x,
                down * crop.down_y,
            )
            cut_patch(octaves, placement, patch)
            _distort(patch, distortions[row], noise)
            patch_to_input(network, feature, patch, maps[index * network.map_bytes :], scratch)
            codes[row, 0] = batch_codes[index, 0] = size_code(
                crop.width * size, networks.size_steps
            )
            codes[row, 1] = batch_codes[index, 1] = size_code(
                crop.height * size, networks.size_steps
            )
        run_layers(network, networks, batch_codes, maps, no_outputs)
        for index, row in enumerate(batch):
            _copy(maps[index * network.map_bytes + start :], inputs[row])


_compiled = bare_kernel(_cut_inputs)
