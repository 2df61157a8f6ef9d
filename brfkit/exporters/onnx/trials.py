"""The models and images on which an exported graph is compared with brfkit."""

import attrs

from brfkit.exporters.photograph import photograph
from brfkit.plugin import Bytes, Detector

_MOST_WINDOWS = 3000
"""This many survivors try every step, and take a large verifier only a second or two."""
_ANY_SCORE = -1e9


def lenient_copy(detector: Detector, min_size: float | None, max_size: float | None) -> Detector:
    """Each cascade cut short until some window survives, and a verifier that reports everything."""
    if verification := detector.verification:
        looks = tuple(attrs.evolve(look, least_score=_ANY_SCORE) for look in verification.looks)
        verification = attrs.evolve(verification, looks=looks, least_score=_ANY_SCORE)
    for count in 8, 4, 2, 1:
        views = [attrs.evolve(view, cascade=view.cascade.prefix(count)) for view in detector.views]
        lenient = attrs.evolve(detector, views=tuple(views), verification=verification)
        if _survivors(lenient, photograph(), min_size, max_size):
            break
    return lenient


def trial_photograph(detector: Detector, min_size: float | None, max_size: float | None) -> Bytes:
    """A photograph, made smaller while the search passes on too many of its windows."""
    image = whole = photograph()
    for step in 1, 2, 3, 4, 6, 8, 12, 16:
        survivors = _survivors(detector, whole[::step, ::step], min_size, max_size)
        if survivors:
            image = whole[::step, ::step]
        if survivors <= _MOST_WINDOWS:
            break
    return image


def _survivors(
    detector: Detector, image: Bytes, min_size: float | None, max_size: float | None
) -> int:
    return sum(len(hits.places) for hits in detector.search(image, min_size, max_size))
