"""Asking a feature for its planes and gains as a graph."""

from brfkit.plugin import Feature, Frame, PluginError, Tensor


def planes_of(frame: Frame, image: Tensor) -> Tensor:
    planes = frame.feature.onnx_planes(image, frame.window.cell)
    if planes is None:
        raise _lacking(frame.feature, "onnx_planes")
    return planes


def gains_of(frame: Frame, image: Tensor) -> Tensor | None:
    """Laid out like one plane, if the feature has gains."""
    gains = frame.feature.onnx_gains(image, frame.window)
    if frame.has_gains and gains is None:
        raise _lacking(frame.feature, "onnx_gains")
    return gains and gains.op("Pad", [0, 0, frame.footprint.rows - 1, frame.footprint.columns - 1])


def _lacking(feature: Feature, method: str) -> PluginError:
    return PluginError(f"The feature {feature.name!r} cannot be exported: it has no `{method}`.")
