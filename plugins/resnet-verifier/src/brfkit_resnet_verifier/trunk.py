"""Lowering the pretrained stages to brfkit's integer layers.

Some typical patches go through the stages in floats, and the values that they reach decide each
channel's unit: the real value of one of its 127 steps.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from brfkit.plugin import (
    MAX_ACTIVATION,
    Array,
    Bytes,
    Layer,
    Pooling,
    activation_units,
    integer_convolution,
)
from brfkit_resnet_verifier.weights import Filters, Residual, ResNet

STEM_MARGIN = 5
"""The stem has no padding, since a byte of 0 is a strong colour. A patch has this many more pixels
across in its place."""

_IMAGENET_MEAN = 255 * np.array([0.485, 0.456, 0.406])
_IMAGENET_SPREAD = 255 * np.array([0.229, 0.224, 0.225])
_RGB_PER_STEP = np.array([[2, 2, 2], [0, -4 * 29 / 150, 4], [4, -4 * 77 / 150, 0]])
"""For a patch's Y / 2, (B - Y) / 4 and (R - Y) / 4, where Y = (77 R + 150 G + 29 B) / 256."""
_BLACK = np.array([-0.25, 64, 64])
"""In those steps. Halving rounds brightness down, by a quarter of a step on average."""

_STEM_POOLING = Pooling("max", kernel=3, stride=2, padding=1)
_PATCHES_AT_ONCE = 8


class Map(NamedTuple):
    """number: as layers refer to it. units: (channels,). values: of the patches, in floats."""

    number: int
    units: Array
    values: Array


class Trunk:
    """layers: the integer layers. stages: the map at the end of each stage."""

    def __init__(self, resnet: ResNet, patches: Bytes) -> None:
        """patches: (n, side, side, channels), as `VerifierTask.inputs` gives them."""
        self.layers: list[Layer] = []
        self.stages: list[Map] = []
        stem = _reading_patches(resnet.stem, patches.shape[3])
        values = _max_pooled(np.maximum(_convolved(patches.astype(np.float32), stem), 0))

        # The first stage adds to the stem's map, which therefore has that stage's units.
        stages = [_run_stage(resnet.stages[0], values)]
        for blocks in resnet.stages[1:]:
            stages.append(_run_stage(blocks, stages[-1][-1].output))
        units = np.maximum(activation_units(values), _shared_units(stages[0]))
        self._convolve(stem, Map(0, np.ones(1), patches), units)
        self.layers.append(_STEM_POOLING)
        latest = Map(len(self.layers), units, values)
        for blocks, runs in zip(resnet.stages, stages, strict=True):
            units = latest.units if blocks[0].shortcut is None else _shared_units(runs)
            for block, run in zip(blocks, runs, strict=True):
                latest = self._add_block(block, run, latest, units)
            self.stages.append(latest)

    def joined(self, side: int) -> list[Layer]:
        """The layers, and more that set the stages after the first side by side in one map.

        Each is averaged down to side x side. No layer joins maps, so each stage is copied into its
        own channels, and the map so far is added to it.
        """
        layers, first, addend = list(self.layers), 0, -1
        width = sum(len(stage.units) for stage in self.stages[1:])
        for stage in self.stages[1:]:
            channels, shrink = len(stage.units), stage.values.shape[1] // side
            copy = np.eye(channels, width, first) / shrink**2
            weights = np.broadcast_to(copy, (shrink, shrink, channels, width))
            options = {"stride": shrink, "source": stage.number, "addend": addend}
            # Means stay below the peaks, so they can have finer steps.
            step = shrink**-0.5
            layers.append(
                integer_convolution(
                    weights, np.zeros(width), 1, step, None, addend_scale=1.0, **options
                )
            )
            first, addend = first + channels, len(layers)
        return layers

    def _add_block(self, block: Residual, run: _Run, source: Map, units: Array) -> Map:
        addend, second = source.number, block.second
        if shortcut := block.shortcut:
            # Maps hold nothing negative, so the shortcut is raised, and the sum lowered again.
            offset = _offset(run.added)
            addend = self._convolve(shortcut._replace(bias=shortcut.bias + offset), source, units)
            second = second._replace(bias=second.bias - offset)
        inner_units = activation_units(run.inner)
        inner = Map(self._convolve(block.first, source, inner_units), inner_units, run.inner)
        number = self._convolve(second, inner, units, addend=addend, addend_scale=1.0)
        return Map(number, units, run.output)

    def _convolve(self, filters: Filters, source: Map, units: Array, **options: float) -> int:
        """Append a layer, and give the number of its map."""
        weights, bias, stride, padding = filters
        options |= {"stride": stride, "padding": padding, "source": source.number}
        self.layers.append(integer_convolution(weights, bias, source.units, units, None, **options))
        return len(self.layers)


class _Run(NamedTuple):
    """A residual block's maps in floats."""

    inner: Array
    added: Array
    output: Array


def _run_stage(blocks: list[Residual], values: Array) -> list[_Run]:
    runs = []
    for first, second, shortcut in blocks:
        inner = np.maximum(_convolved(values, first), 0)
        added = _convolved(values, shortcut) if shortcut else values
        values = np.maximum(_convolved(inner, second) + added, 0)
        runs.append(_Run(inner, added, values))
    return runs


def _shared_units(runs: list[_Run]) -> Array:
    """An addend has one factor for all channels, so the maps that a stage sums share units."""
    maps = [runs[0].added + _offset(runs[0].added), *(run.output for run in runs)]
    return np.asarray(np.max([activation_units(values) for values in maps], axis=0))


def _offset(signed: Array) -> Array:
    """For each channel, what lifts nearly all its values to 0 or more."""
    return MAX_ACTIVATION * activation_units(np.maximum(-signed, 0))


def _reading_patches(stem: Filters, channels: int) -> Filters:
    """The stem for a patch's own channels in place of normalised RGB."""
    per_step = _RGB_PER_STEP[:channels] / _IMAGENET_SPREAD
    at_zero = -_BLACK[:channels] @ per_step - _IMAGENET_MEAN / _IMAGENET_SPREAD
    weights = np.einsum("ic,yxco->yxio", per_step, stem.weights)
    bias = stem.bias + np.einsum("c,yxco->o", at_zero, stem.weights)
    return Filters(weights, bias, stem.stride, padding=0)


def _squares(maps: Array, kernel: int, stride: int, padding: int) -> Array:
    """(n, side, side, kernel, kernel, channels): what each output place reads."""
    padded = np.pad(maps, ((0, 0), (padding, padding), (padding, padding), (0, 0)))
    squares = sliding_window_view(padded, (kernel, kernel), axis=(1, 2))  # type: ignore[call-overload]
    return np.moveaxis(squares[:, ::stride, ::stride], 3, 5)


def _convolved(maps: Array, filters: Filters) -> Array:
    weights, bias = filters.weights.astype(np.float32, order="C"), filters.bias.astype(np.float32)
    squares = _squares(maps, len(weights), filters.stride, filters.padding)
    groups = np.split(squares, range(_PATCHES_AT_ONCE, len(maps), _PATCHES_AT_ONCE))
    return np.concatenate([np.tensordot(group, weights, 3) + bias for group in groups])


def _max_pooled(maps: Array) -> Array:
    pooling = _STEM_POOLING
    squares = _squares(maps, pooling.kernel, pooling.stride, pooling.padding)
    return np.asarray(squares.max(axis=(3, 4)))
