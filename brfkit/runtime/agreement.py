"""When an exported model counts as giving brfkit's own detections."""

import numpy as np

from brfkit.runtime.detections import Detections


def same_detections(first: Detections, second: Detections) -> bool:
    """The same labels in order, coordinates within 0.01 px, and scores within 1e-5.

    If both have angles, those must be within 0.01 degrees. Corners are always compared.
    """
    if not np.array_equal(first.labels, second.labels):
        return False
    turns = 0 if first.angles is None or second.angles is None else first.angles - second.angles
    return (
        np.allclose((turns + 180) % 360, 180, rtol=0, atol=0.01)
        and np.allclose(first.boxes, second.boxes, rtol=0, atol=0.01)
        and np.allclose(first.corners, second.corners, rtol=0, atol=0.01)
        and np.allclose(first.scores, second.scores, rtol=0, atol=1e-5)
    )
