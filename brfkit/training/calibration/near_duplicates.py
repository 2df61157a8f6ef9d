"""Grouping images that are nearly the same, such as video frames and augmented copies.

A copy that stayed in training would make its held-out twin look easy.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import batched, chain, compress

import numpy as np
from disjoint_set import DisjointSet
from pykdtree.kdtree import KDTree
from threadpoolctl import threadpool_limits

from brfkit.support.arrays import Array
from brfkit.support.parallel import ordered_map
from brfkit.training.calibration.likeness import are_copies, signatures, thumbnails
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.workers import Workers

_BATCH = 64
"""Images, or pairs, that are handled in one NumPy call."""
_PIXELS_A_THREAD, _SHARE = 20_000, 8
"""Smaller images all go to one thread, since opening them is mostly Python, which holds the GIL.
Of the larger ones, a thread takes this many at a time."""
_NEIGHBOURS, _DIMENSIONS = 4, 16
"""Each image is compared with this many others, found in this many principal components of the
signatures. Comparing all pairs would take quadratic time."""
_SEARCH_SLACK = 2
"""A neighbour may be 1 + this times as far as the true nearest, which copies seldom notice."""
_FARTHEST = 0.2
"""Signatures further apart than this share of their length are not worth comparing."""
_LARGEST_SHARE = 0.6
"""Holding out a group with more than this share of the images would leave too little to learn."""

_Link = tuple[float, int, int]
"""The distance between two copies' signatures, and their indices."""


def near_duplicates(store: ImageStore, fold_count: int, workers: Workers) -> list[list[int]]:
    """Every image's index, in groups of copies. Groups are in the order of their first images.

    A group that has most of the images is cut into parts of a fold's size, at its weakest links.
    """
    examples, planes = store.data.examples, _thumbnails_of(store, workers)
    kinds = defaultdict(list)
    for index, example in enumerate(examples):
        kinds[len(example.boxes) > 0, example.is_crop].append(index)

    groups = []
    for (has_objects, _), members in kinds.items():
        links = _links(planes[members], workers)
        found = _joined(len(members), links, len(members))
        largest = max(found, key=len)
        if len(largest) > max(_LARGEST_SHARE * len(members), 1):
            parts = _joined(len(members), links, max(len(largest) // fold_count, 1))
            inside = set(largest)
            found = [group for group in found if group is not largest]
            found += [part for part in parts if part[0] in inside]
            if has_objects:
                workers.note(
                    f"{len(largest)} of the {len(members)} images with objects are nearly alike, "
                    "so validation cannot tell how the model does on different ones."
                )
        groups += [[members[index] for index in group] for group in found]
    return sorted(groups)


def _thumbnails_of(store: ImageStore, workers: Workers) -> Array:
    examples = store.data.examples

    def shrink(indices: Sequence[int]) -> Array:
        return thumbnails(
            (store.pyramid(example), example.boxes[: 0 if example.is_crop else None])
            for example in map(examples.__getitem__, indices)
        )

    is_small = np.array([math.prod(example.size) < _PIXELS_A_THREAD for example in examples])
    small = list(batched(np.flatnonzero(is_small).tolist(), _BATCH, strict=False))
    large = list(batched(np.flatnonzero(~is_small).tolist(), _SHARE, strict=False))
    made = chain(map(shrink, small), ordered_map(shrink, large, workers.available))
    planes = np.concatenate(list(workers.track(made, "Comparing images", len(small + large))))
    return planes[np.argsort(~is_small, kind="stable").argsort()]


def _links(planes: Array, workers: Workers) -> list[_Link]:
    """Enough pairs of copies among these thumbnails to connect each group.

    Each image is compared with those whose signatures are nearest. A crowd of exact copies hides
    looser ones from its members, so the search is repeated with one image of each group.
    """
    parts = np.split(planes, range(_BATCH, len(planes), _BATCH))
    vectors = np.concatenate(list(ordered_map(signatures, parts, workers.available)))
    groups, links = DisjointSet[int](), list[_Link]()
    compared: set[_Link] = set()
    asking = standing = np.arange(len(planes))
    while len(asking) and len(standing) > 1:
        pairs = [pair for pair in _near_pairs(vectors, asking, standing) if pair not in compared]
        compared.update(pairs)
        merged, starts = [], range(0, len(pairs), _BATCH)
        batches = (
            [own for own in pairs[start : start + _BATCH] if not groups.connected(*own[1:])]
            for start in starts
        )
        found = ordered_map(partial(_copies_among, planes), batches, workers.available)
        for copies in workers.track(found, "Comparing images", len(starts)):
            for pair in copies:
                if not groups.connected(*pair[1:]):
                    groups.union(pair[2], pair[1])
                    merged.append(pair)
        links += merged
        standing = np.unique([groups[index] for index in standing.tolist()])
        asking = np.unique([groups[index] for _, index, _ in merged])
    return links


def _copies_among(planes: Array, pairs: list[_Link]) -> list[_Link]:
    first, second = planes[[pair[1] for pair in pairs]], planes[[pair[2] for pair in pairs]]
    return list(compress(pairs, are_copies(first, second)))


def _near_pairs(vectors: Array, asking: Array, among: Array) -> list[_Link]:
    """Each image in `asking` with its nearest ones in `among`, the closest pairs first."""
    # Principal components give few enough dimensions for a k-d tree to be quick.
    centred = vectors - vectors.mean(axis=0)
    points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -_DIMENSIONS:]
    count = min(_NEIGHBOURS + 1, len(among))
    # OpenMP's threads would ignore `threads`, and hang a process that is forked later.
    with threadpool_limits(1, "openmp"):
        _, nearest = KDTree(points[among]).query(points[asking], count, eps=_SEARCH_SLACK)
    pairs = np.sort(np.column_stack([asking.repeat(count), among[nearest.ravel()]]), axis=1)
    first, second = np.unique(pairs, axis=0).T
    distances = np.linalg.norm(vectors[first] - vectors[second], axis=1)
    near = (first != second) & (distances < _FARTHEST * np.linalg.norm(vectors, axis=1)[first])
    return sorted(zip(*(own[near].tolist() for own in (distances, first, second)), strict=True))


def _joined(count: int, links: Iterable[_Link], most: int) -> list[list[int]]:
    """The groups that the links make, closest first, with up to `most` images in each."""
    groups, members = DisjointSet[int](), {index: [index] for index in range(count)}
    for link in sorted(links):
        small, large = sorted(map(groups.find, link[1:]), key=lambda own: len(members[own]))
        if small != large and len(members[small]) + len(members[large]) <= most:
            groups.union(small, large)  # The second stays the root.
            members[large] += members.pop(small)
    return sorted(map(sorted, members.values()))
