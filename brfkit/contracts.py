"""What each kind of plugin has to do.

A plugin is a frozen attrs class that subclasses one of these, has a `name`, and declares its
settings with `option`. It holds no state, and takes all randomness from the generator that it is
handed, so that a seed repeats.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from brfkit.arrays import Array, Bytes, Rng
from brfkit.cascade import Cascade, Split
from brfkit.graph import Tensor
from brfkit.window import Window

if TYPE_CHECKING:
    from brfkit.datasets.dataset import Dataset
    from brfkit.runtime.detector import Detector
    from brfkit.training.boosting import Boosting, Task
    from brfkit.training.trainer import Trainer


class Part:
    """Anything that the registry offers by name."""

    kind: ClassVar[str]
    name: ClassVar[str]


class Feature(Part, ABC):
    """Turns pixels into integer planes on a grid of cells, and proposes probes on them.

    An image here is uint8 (channels, H, W): brightness, then two colour differences if the model
    uses colour. It spans a whole number of cells plus `margin` pixels on each side.

    The law that lets one scanner serve every feature: a probe's response for a window depends
    only on the pixels of that window and its margin, wherever in the image they lie.
    """

    kind = "feature"
    uses_colour: ClassVar[bool] = False

    def margin(self, cell: int) -> int:
        """Pixels beyond a window, on each side, that its planes depend on."""
        return 0

    @abstractmethod
    def planes(self, image: Bytes, cell: int) -> Array:
        """uint8 or int32 (planes, rows, columns). One more cell of image adds one row or column."""

    def gains(self, image: Bytes, window: Window) -> Array | None:
        """Optional float32 (window rows, window columns): a factor on each window's responses.

        A window whose gain is 0 is rejected outright.
        """
        return None

    @abstractmethod
    def probes(self, window: Window, count: int, rng: Rng) -> Array:
        """Random probes for this window, as int16 (count, terms, 4). See `Split`."""

    def onnx_planes(self, image: Tensor, cell: int) -> Tensor | None:
        """Optional: exactly `planes`, as a graph on float32 pixels. It gives float32 or int32."""
        return None

    def onnx_gains(self, image: Tensor, window: Window) -> Tensor | None:
        """Exactly `gains`, as a graph. Export needs it if the feature has gains."""
        return None


class Learner(Part, ABC):
    """Chooses the tests of each weak learner."""

    kind = "learner"

    @abstractmethod
    def splits(self, boosting: Boosting) -> Iterator[Split]:
        """Yield splits without end, each good under `boosting.weights` as they then stand."""

    def leaves(self, tests: int) -> Array:
        """(2 ** tests,): the leaf that each code falls in. Codes of one leaf share a score."""
        return np.arange(2**tests)


class Booster(Part, ABC):
    """Judges splits, fills their tables, and decides when a window is rejected."""

    kind = "booster"

    @abstractmethod
    def loss(self, positive: Array, negative: Array) -> Array:
        """The cost of leaves that hold these weights, element by element.

        A split costs the sum over its leaves, and lower is better.
        """

    @abstractmethod
    def scores(self, positive: Array, negative: Array) -> Array:
        """The score of each leaf of one split. Weights then change by exp(-label * score)."""

    @abstractmethod
    def floor(self, boosting: Boosting, detection_rate: float, ends_stage: bool) -> float:
        """The floor after the weak learner that was added last.

        At least `detection_rate` of the positives' sums must reach it. -inf rejects nothing.
        """

    @abstractmethod
    def fit(self, task: Task, effort: float) -> Cascade:
        """A new cascade. An `effort` below 1 asks for a draft of about that share of the size."""

    @abstractmethod
    def extend(self, task: Task, cascade: Cascade) -> Cascade:
        """The cascade with stages added that reject the task's negatives, which all survive it."""


class Bootstrap(Part, ABC):
    """Improves a cascade with the windows that it gets wrong."""

    kind = "bootstrap"
    needs_original_data: ClassVar[bool] = True
    """Whether refining needs all that the model was trained on, or just examples of the object."""
    ends_with_fit: ClassVar[bool] = False
    """Whether `train` returns `trainer.fit()`. Validation then repeats only that for each fold."""

    def train(self, trainer: Trainer) -> Cascade:
        """Train from nothing."""
        return self.improve(trainer, trainer.fit())

    @abstractmethod
    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        """A better cascade than the finished one given."""


class Reader(Part, ABC):
    """Reads one format of labels."""

    kind = "reader"

    @abstractmethod
    def recognises(self, path: Path) -> bool:
        """Whether this file, or this folder itself, is a data set in this format."""

    @abstractmethod
    def read(self, path: Path, split: str | None) -> Dataset:
        """The data set, or one of its splits. Raises DataError for a split that it lacks."""


class Exporter(Part, ABC):
    """Writes a detector in another runtime's format, for files that end in `suffix`."""

    kind = "exporter"
    suffix: ClassVar[str]

    @abstractmethod
    def export(self, detector: Detector, min_size: float | None, max_size: float | None) -> bytes:
        """The file's content. Raises ModelError for a model that the format cannot hold."""

    def check(
        self, content: bytes, detector: Detector, min_size: float | None, max_size: float | None
    ) -> str:
        """Try the content in its runtime and say how that went. Raises if it is wrong."""
        return ""


class Importer(Part, ABC):
    """Opens another library's models, from files that end in `suffix`."""

    kind = "importer"
    suffix: ClassVar[str]

    @abstractmethod
    def load(self, path: Path) -> Detector:
        """Raises ModelError for a file that it cannot use."""


KINDS: tuple[type[Part], ...] = (Feature, Learner, Booster, Bootstrap, Reader, Exporter, Importer)
