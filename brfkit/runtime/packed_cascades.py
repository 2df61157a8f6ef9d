"""Cascades laid out end to end for the scanner."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from brfkit.kernels.simd import MOST_LANES
from brfkit.model.cascade import WEIGHT, Cascade
from brfkit.support.arrays import Array


class PackedCascades(NamedTuple):
    """Every weak learner is padded to the same number of tests, so that the kernel can unroll.

    Of each pair of alternatives one is None, and numba compiles only the other.
    bits, terms: their lengths are the tests of a learner and the terms of a probe. The length of
        a tuple is part of its type, and so a constant in the kernel.
    probes: as `pack_probes` gives them. With byte tests, the weights are left out.
    byte_tests: (tests, 2), a limit and a mask on the second term, if every test compares one
        uint8 value, or the difference of two. Otherwise `thresholds` serve. A byte test sets
        its bit of a table's index if it is at most its limit.
    floors: the rejection thresholds, in the narrowest dtype that no sum can overflow.
    restarts: None if every cascade has one stage.
    """

    bits: tuple[int, ...]
    terms: tuple[int, ...]
    probes: Array
    byte_tests: Array | None
    thresholds: Array | None
    byte_tables: Array | None
    real_tables: Array | None
    floors: Array
    restarts: Array | None


def pack_probes(blocks: Sequence[Array]) -> Array:
    """int16 (4, probes, terms): the planes, rows, columns and weights of blocks (n, terms, 4)."""
    terms = max((block.shape[1] for block in blocks), default=1)
    packed, start = np.zeros((4, sum(map(len, blocks)), terms), np.int16), 0
    for block in blocks:
        packed[:, start : start + len(block), : block.shape[1]] = block.transpose(2, 0, 1)
        start += len(block)
    return packed


def pack_cascades(cascades: Sequence[Cascade], plain_bytes: bool) -> PackedCascades:
    """`plain_bytes`: whether the planes are uint8 and the feature has no gains."""

    def joined(name: str) -> Array:
        return np.concatenate([getattr(cascade, name) for cascade in cascades])

    counts = joined("test_counts").astype(np.int64)[:, None]
    places = np.arange(counts.max())
    # A padding test repeats the last real one, and the table does not depend on its bit.
    tests = (np.cumsum(counts)[:, None] - counts + np.minimum(places, counts - 1)).ravel()
    probes = pack_probes([cascade.probes for cascade in cascades]).take(tests, axis=1)
    thresholds = joined("thresholds")[tests]

    byte_tests, flipped, weights = None, np.zeros(len(tests), bool), probes[WEIGHT]
    pairs = weights.shape[1] == 2 and (weights[:, 0] == 1).all()
    if plain_bytes and pairs and np.isin(weights[:, 1], (-1, 0)).all():
        # Bytes have no sign. For t < 0, a - b > t is the opposite of b - a > -t - 1, and a > t
        # is the opposite of a test that never passes.
        whole = np.floor(thresholds).clip(-256, 255)
        flipped, paired = whole < 0, weights[:, 1] != 0
        limits = np.where(flipped, np.where(paired, -whole - 1, 255), whole)
        byte_tests = np.stack([limits, 255 * paired], axis=1).astype(np.uint8).ravel()
        probes[:, flipped] = probes[:, flipped, ::-1]
        probes, flipped = probes[:WEIGHT], ~flipped

    sizes, flips = 1 << counts, flipped.reshape(-1, len(places)) @ (1 << places)
    codes = (np.arange(2 ** len(places)) ^ flips[:, None]) % sizes
    tables = joined("tables")[np.cumsum(sizes)[:, None] - sizes + codes]
    floors, fixed_point = joined("floors"), tables.dtype == np.int8
    if fixed_point:
        starts = np.cumsum([0, *map(len, cascades[:-1])])
        reach = int(np.add.reduceat(np.abs(tables.astype(np.int64)).max(axis=1), starts).max()) + 1
        floors = np.ceil(floors).clip(-reach, reach).astype(np.int16 if reach < 2**15 else np.int32)
    return PackedCascades(
        (0,) * len(places),
        (0,) * probes.shape[2],
        probes,
        byte_tests,
        thresholds if byte_tests is None else None,
        np.pad(tables.ravel(), (0, MOST_LANES)) if fixed_point else None,
        None if fixed_point else tables.ravel(),
        floors,
        joined("restarts") if any(own.restarts[1:].any() for own in cascades) else None,
    )
