"""Whether `refine` was given as much of the model's original data as its strategy needs."""

import numpy as np

from brfkit.datasets.dataset import Dataset
from brfkit.errors import DataError
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Array, Mask
from brfkit.training.bootstrapping.contract import Bootstrap

_SHARE_NEEDED = 0.9
"""Of the original images, since a user may have lost or mended a few."""
_ENOUGH_NEW_OBJECTS = 50
"""So many other objects of a label can stand in for the original ones."""


def check_original_data(
    detector: Detector, data: Dataset, given: Array, bootstrap: Bootstrap
) -> None:
    """given: the fingerprints of `data`, as `recognise` gives them."""
    original = detector.fingerprints
    present, has_objects = np.isin(original, given), original % 2 == 1

    def shortfall(group: Mask, what: str) -> str:
        found, total = present[group].sum(), group.sum()
        return f"{found} of its {total} {what}" if found < _SHARE_NEEDED * total else ""

    objects = shortfall(has_objects, "images of objects")
    name, remedy = bootstrap.name, "Give them again, together with the new images."
    if bootstrap.needs_original_data:
        if missing := " and ".join(filter(None, [objects, shortfall(~has_objects, "negatives")])):
            raise DataError(
                f"{name} needs the data that the model was trained on, and has {missing}. {remedy}"
            )
    elif objects and min(data.counts().values()) < _ENOUGH_NEW_OBJECTS:
        raise DataError(
            f"{name} must see what to keep: the model's original objects, or "
            f"{_ENOUGH_NEW_OBJECTS} others of each label. It has {objects}. {remedy}"
        )
