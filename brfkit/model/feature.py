"""The contract of a feature."""

from abc import ABC, abstractmethod
from typing import ClassVar

from brfkit.model.feature_kernel import FeatureKernel
from brfkit.model.graph import Tensor
from brfkit.model.window import Window
from brfkit.parts.part import Part
from brfkit.support.arrays import Array, Bytes, Rng


class Feature(Part, ABC):
    """Turns pixels into integer planes on a grid of cells, and proposes probes on them.

    An image here is uint8 (channels, H, W): brightness, then two colour differences if the model
    uses colour. It spans a whole number of cells plus `margin` pixels on each side.

    The rule that lets one scanner serve every feature: a probe's response for a window depends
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

    def kernel(self) -> FeatureKernel | None:
        """Optional: `planes` and `gains` in a form that compiles into the pipeline.

        Detection is then one call that releases the GIL, and the model exports as a native library.
        """
        return None

    def onnx_planes(self, image: Tensor, cell: int) -> Tensor | None:
        """Optional: exactly `planes`, as a graph on float32 pixels. It gives float32 or int32."""
        return None

    def onnx_gains(self, image: Tensor, window: Window) -> Tensor | None:
        """Exactly `gains`, as a graph. Export needs it if the feature has gains."""
        return None
