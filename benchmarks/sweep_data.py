"""The generated folders on which the sweep works."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import brfkit
from brfkit.testing import generated_scenes
from tests.helpers import as_coco, write_images
from tests.media.clips import write_clip
from tests.readers import formats

_STUDY = """
variants = []
baselines = [{ name = "trained", path = "model.brf" }]
data = [{ name = "photos", train = { path = "photos" }, tests = [{ path = "photos" }] }]
"""
"""It only measures the model, since training is timed apart."""


class Job(NamedTuple):
    """size: the height and width of each image, which holds two objects of 26 to 44 pixels."""

    images: int
    size: tuple[int, int]
    classes: int

    def __str__(self) -> str:
        return (
            f"Images: {self.images:,} of {self.size[1]} x {self.size[0]}; classes: {self.classes}"
        )

    def scenes(self, seed: int = 0) -> brfkit.Dataset:
        """Each class is a framed pattern of 4 x 4 black and white squares, whatever the seed."""
        rng, scenes = np.random.default_rng(0), generated_scenes(self.images, seed, size=self.size)
        patterns = rng.integers(0, 2, (self.classes, 4, 4), np.uint8) * 200 + 30
        images, boxes, labels = [], [], []
        for index, scene in enumerate(scenes):
            picture = Image.fromarray(scene.image)
            classes = (2 * index + np.arange(len(scene.boxes))) % self.classes
            for (x1, y1, x2, y2), own in zip(scene.boxes.astype(int), classes, strict=True):
                framed = Image.fromarray(np.pad(patterns[own], 1, constant_values=30))
                picture.paste(framed.resize((x2 - x1, y2 - y1), Image.Resampling.BOX), (x1, y1))
            images.append(np.asarray(picture))
            boxes.append(scene.boxes)
            labels.append([f"mark{own}" for own in classes])
        return brfkit.Dataset.from_arrays(images, boxes, labels)


JOBS = {
    "small": Job(20, (120, 160), 1),
    "many": Job(5000, (120, 160), 1),
    "4k": Job(20, (2160, 3840), 1),
    "classes": Job(800, (120, 160), 80),
}


def write_job(folder: Path, job: Job) -> None:
    """The scenes as JPEG files with COCO labels and as a video, ten negatives, and a study."""
    scenes, photos = job.scenes(), folder / "photos"
    photos.mkdir(parents=True)
    for index, scene in enumerate(scenes):
        Image.fromarray(scene.image).save(photos / f"{index:03}.jpg", quality=90)
    (photos / "annotations.json").write_text(json.dumps(as_coco(scenes)).replace(".png", ".jpg"))
    frames = [np.dstack([scene.image] * 3) for scene in scenes]
    write_clip(folder / "photos.mp4", frames, "mpeg4")
    arrows = generated_scenes(10, seed=1, labels=["left", "right"])
    write_images([scene.image for scene in arrows], folder / "scenery")
    (folder / "study.toml").write_text(_STUDY)


def write_every_format(folder: Path, count: int) -> list[Path]:
    """A data set of `count` images, with four boxes each, in each format of labels."""
    boxes = [(formats.CLASSES[0], left, 10, left + 20, 40) for left in range(0, 100, 25)]
    labels = {f"{index}.png": boxes for index in range(count)}
    image = formats.write_image(folder / "image.png")
    for writer in formats.WRITERS:
        writer(folder / writer.__name__, labels)
        for name in labels:
            (folder / writer.__name__ / name).write_bytes(image.read_bytes())
    return [folder / writer.__name__ for writer in formats.WRITERS]
