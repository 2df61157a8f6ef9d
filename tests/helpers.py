import json
import os
import signal
import subprocess
import sys

import attrs
import numpy as np
from PIL import Image

import brfkit
from brfkit.testing.workbench import QUICK

QUICK_FLAGS = [
    text
    for table, options in QUICK.items()
    for key, value in options.items()
    for text in ("--set", f"{table}.{key}={value}")
]


def start(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
        # A shell starts its background jobs with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def without_boxes(images):
    return brfkit.Dataset([brfkit.Example(image, image.shape[:2]) for image in images], [])


def cutting_at(total, detector):
    """The detector with its threshold moved to the score of this total."""
    (old,) = detector.calibrations
    calibration = attrs.evolve(old, threshold=float(old.scores(total)))
    return attrs.evolve(detector, calibrations=(calibration,))


def relabelled(detector, *labels):
    """A detector with a copy of this one-class detector's views for each label."""
    views = tuple(attrs.evolve(view, label=label) for label in labels for view in detector.views)
    calibrations = detector.calibrations * len(labels)
    return attrs.evolve(detector, labels=labels, calibrations=calibrations, views=views)


def as_coco(data):
    categories = {label: number for number, label in enumerate(data.labels, 1)}
    images, annotations = [], []
    for index, example in enumerate(data):
        height, width = example.size
        images.append(
            {"id": index, "file_name": f"{index:03}.png", "width": width, "height": height}
        )
        for (x1, y1, x2, y2), label, ignored in zip(
            example.boxes.tolist(), example.labels, example.ignored, strict=True
        ):
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": index,
                    "category_id": categories[label],
                    "bbox": [x1, y1, x2 - x1, y2 - y1],
                    "area": (x2 - x1) * (y2 - y1),
                    "iscrowd": int(ignored),
                }
            )
    named = [{"id": number, "name": label} for label, number in categories.items()]
    return {"info": {}, "images": images, "annotations": annotations, "categories": named}


def write_images(images, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for index, image in enumerate(images):
        Image.fromarray(image).save(folder / f"{index:03}.png")
    return folder


def write_coco(data, folder):
    write_images([example.image for example in data], folder)
    (folder / "annotations.json").write_text(json.dumps(as_coco(data)))
    return folder


def crops_of(data):
    return [
        example.image[y1:y2, x1:x2]
        for example in data
        for x1, y1, x2, y2 in example.boxes.astype(int)
    ]


def assert_same_detections(first, second):
    np.testing.assert_array_equal(first.boxes, second.boxes)
    np.testing.assert_array_equal(first.scores, second.scores)
    np.testing.assert_array_equal(first.labels, second.labels)
