"""The models and images on which an exported graph is compared with brfkit."""

from collections.abc import Iterator

import attrs

from brfkit.exporters.photograph import photograph
from brfkit.plugin import Bytes, Detector

_MOST_WINDOWS = 3000
"""This many survivors try every step, and take a large verifier only a second or two."""
_ANY_SCORE = -1e9
_STEPS = 16, 12, 8, 6, 4, 3, 2, 1
"""Between the pixels that are taken from the photograph. Small images are quicker to try."""


def lenient_copy(detector: Detector, min_size: float | None, max_size: float | None) -> Detector:
    """Each cascade cut short until some window survives, and a verifier that reports everything."""
    if verification := detector.verification:
        looks = tuple(attrs.evolve(look, least_score=_ANY_SCORE) for look in verification.looks)
        verification = attrs.evolve(verification, looks=looks, least_score=_ANY_SCORE)
    for length in 8, 4, 2, 1:
        views = [attrs.evolve(view, cascade=view.cascade.prefix(length)) for view in detector.views]
        lenient = attrs.evolve(detector, views=tuple(views), verification=verification)
        if any(count for _, count in _survivors(lenient, min_size, max_size)):
            break
    return lenient


def trial_photograph(detector: Detector, min_size: float | None, max_size: float | None) -> Bytes:
    """The photograph, as large as it can be before the search passes on too many windows."""
    chosen = None
    for image, count in _survivors(detector, min_size, max_size):
        if count > _MOST_WINDOWS:
            return image if chosen is None else chosen
        chosen = image if count else chosen
    return photograph() if chosen is None else chosen


def _survivors(
    detector: Detector, min_size: float | None, max_size: float | None
) -> Iterator[tuple[Bytes, int]]:
    """Ever larger copies of the photograph, each with the number of windows that survive in it."""
    whole = photograph()
    for image in (whole[::step, ::step] for step in _STEPS):
        yield image, sum(len(hits.places) for hits in detector.search(image, min_size, max_size))
