"""The detector that users hold."""

import math
import numbers
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from brfkit.errors import SpecError, suggest
from brfkit.media.images import ImageSource, read_image
from brfkit.media.notebook import detector_html
from brfkit.model.model import Model
from brfkit.model.model_file import read_model, write_model
from brfkit.parts.suffixes import check_model_suffix
from brfkit.runtime.detections import Detections
from brfkit.runtime.outcomes import Findings, Hits, detections_of, findings_of, hits_of
from brfkit.runtime.pipeline import SEARCH
from brfkit.runtime.pyramid import Pyramid, picture_of
from brfkit.runtime.runner import Outcome, Runner
from brfkit.runtime.scoring import STORED_THRESHOLDS
from brfkit.runtime.streaming import FrameDetections, StreamSource, stream
from brfkit.support.arrays import Bytes
from brfkit.support.parallel import thread_count

__all__ = ["Detector", "Findings"]


@attrs.frozen(eq=False, repr=False, slots=False)
class Detector(Model):
    """A trained model, ready to run. It never changes, so threads can share it."""

    def __repr__(self) -> str:
        return f"<Detector for {', '.join(self.labels)}>"

    def _repr_html_(self) -> str:
        return detector_html(self)

    @cached_property
    def runner(self) -> Runner:
        return Runner(Model(**self.parts()))

    def detect(
        self,
        image: ImageSource,
        threshold: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
        *,
        bgr: bool = False,
        labels: Iterable[str] | str | None = None,
        region: Sequence[float] | None = None,
    ) -> Detections:
        """Find objects in a path, a Pillow image, or an array (H x W grey, or H x W x 3 RGB).

        threshold: the least score. None is the stored operating point; 0 keeps all survivors.
        min_size, max_size: the object's shorter side in pixels, met to the nearest pyramid level.
        threads: None uses every core, up to 8. Results do not depend on it.
        bgr: an array's colours are in OpenCV's order.
        labels: the classes to look for. By default, all.
        region: x1, y1, x2, y2 of the part to search. Boxes stay in the whole image's coordinates.
        """
        self.check_threshold(threshold)
        self.check_sizes(min_size, max_size)
        runner, wanted = self.runner, self.check_labels(labels)
        pixels, corner = _within(read_image(image, self.tones), region)
        outcome = runner.run(
            runner.arguments(min_size, max_size, wanted),
            picture_of(pixels, bgr and isinstance(image, np.ndarray)),
            STORED_THRESHOLDS if threshold is None else threshold,
            thread_count(threads),
            runner.steps,
        )
        return detections_of(outcome, self, corner)

    def stream(self, source: StreamSource, **options: Any) -> Iterator[FrameDetections]:
        """Detect in each frame of a video, folder, list of images, camera's number or address.

        It takes the keywords of `detect`. Live input drops frames instead of falling behind.
        """
        # As a set, since an iterator of labels would be used up by the first frame.
        options["labels"] = self.check_labels(options.get("labels"))
        return stream(self.detect, source, self.tones, **options)

    def find(
        self,
        image: ImageSource | Pyramid,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> Findings:
        """As `detect` with a threshold of 0, with raw scores and the cost of the scan."""
        return findings_of(self.run_steps(image, self.runner.steps, min_size, max_size, threads))

    def search(
        self,
        image: ImageSource | Pyramid,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> list[Hits]:
        """Each view's surviving windows, before any suppression."""
        if not isinstance(image, Pyramid):
            image = Pyramid.of(read_image(image, self.tones), self.channels)
        outcome = self.run_steps(image, SEARCH + 1, min_size, max_size, threads)
        return hits_of(outcome, self, self.runner.arguments(min_size, max_size).program, image)

    def run_steps(
        self,
        image: ImageSource | Pyramid,
        steps: int,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> Outcome:
        """The candidates after the pipeline's first `steps` steps."""
        self.check_sizes(min_size, max_size)
        source = image if isinstance(image, Pyramid) else picture_of(read_image(image, self.tones))
        arguments = self.runner.arguments(min_size, max_size)
        return self.runner.run(arguments, source, 0, thread_count(threads), steps)

    def check_threshold(self, threshold: float | None) -> None:
        _check_number("threshold", threshold, 0, 1)

    def check_sizes(self, min_size: float | None, max_size: float | None) -> None:
        """Raise SpecError unless this is a range of object sizes that can be searched."""
        _check_number("min_size", min_size, 1, 1e9)
        _check_number("max_size", max_size, min_size or 1, math.inf)
        if min_size is None and max_size is not None:
            smallest = min(view.min_size for view in self.views)
            if max_size < smallest:
                raise SpecError(
                    f"max_size: {max_size:g} is below this model's default min_size of "
                    f"{smallest:.0f}. Give min_size too."
                )

    def check_labels(self, labels: Iterable[str] | str | None) -> frozenset[str] | None:
        """These labels as a set. Raises SpecError for one that the model lacks."""
        if labels is None:
            return None
        wanted = frozenset([labels] if isinstance(labels, str) else labels)
        if unknown := wanted.difference(self.labels):
            label = min(unknown, key=str)
            raise SpecError(f"labels: the model has no {label!r}. {suggest(label, self.labels)}")
        return wanted

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as one file. An existing file is replaced only by a complete one."""
        check_model_suffix(Path(path))
        write_model(Path(path), self)

    @classmethod
    def read(cls, path: Path) -> Detector:
        """Open what `save` wrote. `brfkit.load` opens other formats too."""
        return cls(**read_model(path).parts())


def _within(image: Bytes, region: Sequence[float] | None) -> tuple[Bytes, tuple[int, int]]:
    """The whole pixels that a region touches, and the x and y of the first."""
    if region is None:
        return image, (0, 0)
    edges = list(region) if isinstance(region, Iterable) else []
    if len(edges) != 4 or not all(isinstance(e, numbers.Real) and abs(e) < 1e18 for e in edges):
        raise SpecError(f"region: expected four numbers x1, y1, x2, y2, got {region!r}.")
    left, top = (max(math.floor(edge), 0) for edge in edges[:2])
    right, bottom = (max(math.ceil(edge), 0) for edge in edges[2:])
    if not (part := image[top:bottom, left:right]).size:
        raise SpecError(
            f"region: as x1, y1, x2, y2, {tuple(edges)} covers none of the image's "
            f"{image.shape[1]} x {image.shape[0]} pixels."
        )
    return part, (left, top)


def _check_number(name: str, value: Any, low: float, high: float) -> None:
    if value is not None and not (isinstance(value, numbers.Real) and low <= float(value) <= high):
        limit = f" up to {high:g}" if high < 1e9 else ""
        raise SpecError(f"{name}: expected a number from {low:g}{limit}, got {value!r}.")
