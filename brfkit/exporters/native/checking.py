"""Trying an export against brfkit itself, if this machine can run it."""

import shutil
from pathlib import Path

import attrs
import numpy as np
from PIL import Image

from brfkit.exporters.native.building import Build
from brfkit.exporters.native.running import Library, detect_in_node
from brfkit.exporters.native.targets import SYSTEM_OF_SUFFIX
from brfkit.exporters.photograph import photograph
from brfkit.plugin import Bytes, Detector, PluginError, same_detections

_LEAST_RAW_SCORE = -1e9


def check(build: Build, detector: Detector, stem: str) -> str:
    """Say how it went. Raises PluginError if the export's detections are not brfkit's."""
    target = build.target
    if target.system == "web" and not shutil.which("node"):
        return "It was not checked, because Node is not installed."
    if target.system != "web" and not target.runs_here:
        return "It was not checked, because this machine cannot run it."
    suffix = next(own for own, system in SYSTEM_OF_SUFFIX.items() if system == target.system)

    # A photograph of something else may give no boxes to compare. So the same code is also run
    # with data that rejects nothing, on a copy that has room for only a few objects.
    whole = photograph()
    side = round(2.5 * max(build.min_size or view.min_size for view in detector.views))
    small = np.asarray(Image.fromarray(whole).resize((min(side, 2048),) * 2))
    compared = sum(
        _compare(build, model, image, Path(stem + suffix))
        for model, image in [(detector, whole), (_rejecting_nothing(detector), small)]
    )
    if not compared:
        return "It runs, but at these sizes the test photograph gives no boxes to check."
    place = "in Node " if target.system == "web" else ""
    return f"Checked {place}on a photograph: the same {compared} detections as brfkit."


def _compare(build: Build, detector: Detector, image: Bytes, name: Path) -> int:
    path = build.link(detector, name)
    if build.target.system == "web":
        (found,) = detect_in_node(path.with_suffix(".mjs"), [image], 0)
    else:
        found = Library(path, detector.labels).detect(image, 0)
    if not same_detections(found, detector.detect(image, 0, build.min_size, build.max_size)):
        raise PluginError(
            "The exported code does not give the model's own detections, so nothing was written. "
            "A feature's kernel must give the same planes on every processor, whatever its "
            "scratch memory held before."
        )
    return len(found)


def _rejecting_nothing(detector: Detector) -> Detector:
    views = []
    for view in detector.views:
        cascade = attrs.evolve(view.cascade, floors=np.full(len(view.cascade), -np.inf))
        views.append(attrs.evolve(view, cascade=cascade))
    if verification := detector.verification:
        looks = [attrs.evolve(look, least_score=_LEAST_RAW_SCORE) for look in verification.looks]
        verification = attrs.evolve(verification, looks=tuple(looks), least_score=_LEAST_RAW_SCORE)
    return attrs.evolve(detector, views=tuple(views), verification=verification)
