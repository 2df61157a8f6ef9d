"""A trained verifier: the networks that look at each candidate in turn."""

from collections.abc import Iterable
from typing import Literal

import attrs

from brfkit.errors import ModelError
from brfkit.model.feature import Feature
from brfkit.model.layers import Convolution, Layer, map_shapes
from brfkit.model.patch import Patch
from brfkit.parts.options import option

Orientation = Literal["none", "axis", "heading"]
"""No angle; the line along which an object lies; or also which way it faces along that line."""

EDGE_OUTPUTS = 4
"""After a logit for each class: shifts of x1, y1, x2 and y2, in sides of the candidate's box."""

ANGLE_OUTPUTS: dict[Orientation, int] = {"none": 0, "axis": 6, "heading": 8}
"""Then, for an oriented box at angle t: its centre's x and y from the upright box's, and its length
and breadth, all in diagonals of the upright box; cos 2t and sin 2t; and cos t and sin t."""


def _as_layers(layers: Iterable[Layer]) -> tuple[Layer, ...]:
    return tuple(layers)


@attrs.frozen(eq=False)
class Network:
    """Integer layers from a patch to one row of real outputs."""

    patch: Patch
    layers: tuple[Layer, ...] = attrs.field(converter=_as_layers)

    def __attrs_post_init__(self) -> None:
        last = self.layers[-1] if self.layers else None
        if self.shapes[-1][0] != 1 or not isinstance(last, Convolution) or last.addend >= 0:
            raise ModelError("a network must end in a dense layer with no addend")

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """The side and channels of each map."""
        return map_shapes(*self.patch.input_shape, self.layers)


@attrs.frozen(eq=False)
class Look:
    """One pass over the candidates: thin them out, and let a network score and correct the rest."""

    network: Network
    overlap: float = option(
        0.6513, "Above this IoU, the weaker of two candidates is dropped.", 0.05, 1
    )
    least_score: float = option(-1e9, "So is one whose score so far is below this.", -1e9, 1e9)
    carry: float = option(0.0, "The new score is the logit plus this times the old one.", 0, 1e3)
    is_mirrored: bool = option(False, "Whether the network sees each patch left for right.")


@attrs.frozen(eq=False)
class Verification:
    """The looks, in order. The last gives each candidate its class."""

    looks: tuple[Look, ...]
    orientation: Orientation = option("none")
    least_score: float = option(-6.0, "Below this raw score, nothing is reported.", -1e9, 1e9)
    overlap_penalty: float = option(
        0.0, "What soft suppression takes from a raw score. With 0, suppression is hard.", 0, 1e3
    )

    def __attrs_post_init__(self) -> None:
        features = {look.network.patch.feature for look in self.looks} - {None}
        if len(features) > 1 or len({look.network.shapes[-1] for look in self.looks}) != 1:
            raise ModelError("a verifier needs looks with the same outputs and at most one feature")

    @property
    def feature(self) -> Feature | None:
        features = (look.network.patch.feature for look in self.looks)
        return next((feature for feature in features if feature is not None), None)

    @property
    def networks(self) -> list[Network]:
        """Each network once, though it may look several times."""
        return list(dict.fromkeys(look.network for look in self.looks))

    @property
    def classes(self) -> int:
        return self.looks[0].network.shapes[-1][1] - EDGE_OUTPUTS - ANGLE_OUTPUTS[self.orientation]
