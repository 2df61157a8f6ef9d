"""A verifier's part of the model file."""

from collections.abc import Mapping
from typing import Any

import attrs

from brfkit.model.layers import Convolution, Layer, Pooling
from brfkit.model.patch import Patch
from brfkit.model.stored_features import create_feature, describe_feature
from brfkit.model.verification import Look, Network, Verification
from brfkit.parts.options import build
from brfkit.support.arrays import Array

_ARRAYS = "weights", "bias", "scales", "size_weights"


def describe_verification(verification: Verification | None) -> dict[str, Any] | None:
    """All but the arrays, as values that JSON can hold."""
    if verification is None:
        return None
    networks = verification.networks
    looks = [
        _options(look) | {"network": networks.index(look.network)} for look in verification.looks
    ]
    return _options(verification) | {"looks": looks, "networks": list(map(_describe, networks))}


def verification_arrays(verification: Verification | None) -> dict[str, Array]:
    return {
        _array_name(number, depth, name): getattr(layer, name)
        for number, network in enumerate(verification.networks if verification else ())
        for depth, layer in enumerate(network.layers)
        if isinstance(layer, Convolution)
        for name in _ARRAYS
    }


def assemble_verification(table: Any, arrays: Mapping[str, Array]) -> Verification | None:
    if table is None:
        return None
    options = dict(table)
    networks = [
        _assemble(each, arrays, number) for number, each in enumerate(options.pop("networks"))
    ]
    looks = [
        build(Look, look | {"network": networks[look["network"]]}, "look")
        for look in table["looks"]
    ]
    return build(Verification, options | {"looks": tuple(looks)}, "verifier")


def _options(instance: Any) -> dict[str, Any]:
    return attrs.asdict(instance, recurse=False, filter=lambda field, _: "doc" in field.metadata)


def _array_name(network: int, layer: int, name: str) -> str:
    return f"network.{network}.{layer}.{name}"


def _describe(network: Network) -> dict[str, Any]:
    feature = network.patch.feature
    patch = _options(network.patch) | {"feature": describe_feature(feature) if feature else None}
    return {"patch": patch, "layers": list(map(_options, network.layers))}


def _assemble(table: Any, arrays: Mapping[str, Array], number: int) -> Network:
    def layer(depth: int, options: Any) -> Layer:
        if "mode" in options:
            return build(Pooling, options, "layer")
        stored = {name: arrays[_array_name(number, depth, name)] for name in _ARRAYS}
        return build(Convolution, options | stored, "layer")

    feature = table["patch"]["feature"]
    patch = build(
        Patch, table["patch"] | {"feature": create_feature(feature) if feature else None}, "patch"
    )
    return Network(patch, [layer(*numbered) for numbered in enumerate(table["layers"])])
