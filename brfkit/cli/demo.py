"""A face detector from the pictures that scikit-image installs."""

from pathlib import Path

import numpy as np
import skimage.data

from brfkit.cli.outputs import MODEL
from brfkit.datasets.dataset import Dataset, Example
from brfkit.media.saving import DRAWING, save_picture
from brfkit.runtime.detections import Detections
from brfkit.runtime.detector import Detector
from brfkit.support.files import check_writable
from brfkit.support.progress import Progress
from brfkit.training.train import train

_FACELESS = (
    "brick chelsea clock coffee coins grass gravel immunohistochemistry moon page rocket text"
)
_FACES = 100
"""The first half of lfw_subset; the rest are not faces."""


def demo_data() -> Dataset:
    faces = [
        Example(face, face.shape, [0, 0, *face.shape], ["face"])
        for face in skimage.data.lfw_subset()[:_FACES]
    ]
    photographs = [getattr(skimage.data, name)() for name in _FACELESS.split()]
    photographs += skimage.data.stereo_motorcycle()[:1]
    # So few photographs go further when turned.
    turned = [np.rot90(image, turns) for image in photographs for turns in range(4)]
    return Dataset.of(faces + [Example(image, image.shape[:2]) for image in turned])


def run_demo(folder: Path, progress: Progress) -> tuple[Detector, Detections, list[Path]]:
    """Train, look at a photograph that training never saw, and write the model and the picture."""
    model, picture = folder / "face.brf", folder / "astronaut.png"
    check_writable(model)
    MODEL.check_free(model)
    DRAWING.check_free(picture)
    detector = train(demo_data(), progress=progress)
    photograph = skimage.data.astronaut()
    found = detector.detect(photograph)
    detector.save(model)
    save_picture(found.draw(photograph), picture)
    return detector, found, [model, picture]
