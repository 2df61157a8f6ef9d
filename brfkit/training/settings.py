"""The tables of a spec that belong to no plugin, and all of a spec that one fit needs."""

from typing import Literal

import attrs

from brfkit.model.feature import Feature
from brfkit.parts.options import option
from brfkit.training.boosting.boosting import Booster, Learner


@attrs.frozen
class WindowSettings:
    """The shape of the window. "auto" values come from the training boxes."""

    views: int | Literal["auto"] = option(
        "auto", "Window shapes for a class. Auto: as many as its boxes need, up to five.", 1, 16
    )
    size: float | Literal["auto"] = option(
        "auto", "The object's shorter side, in pixels, as the window sees it.", 8, 256
    )
    cell: Literal[2, 4, "auto"] = option("auto", "Pixels in a cell, which is also the stride.")
    context: int | Literal["auto"] = option(
        "auto", "Cells of surroundings on each side of the box. Below 0, inside it.", -4, 16
    )
    colour: bool | Literal["auto"] = option(
        "auto", "Use colour, if the feature can. Auto: if objects and backgrounds both have it."
    )
    regression: bool = option(
        True, "Learn to fit each box to its object, unless there are only crops."
    )


@attrs.frozen
class SampleSettings:
    """How training samples are cut from the images."""

    jitter: bool = option(True, "Add shifted, scaled and slightly turned copies of each object.")
    turn: float = option(6.0, "The standard deviation of jitter's turns, in degrees.", 0, 180)
    mirror: bool | Literal["auto"] = option(
        "auto", "Add mirror images of the objects. Auto: unless they all face one way."
    )
    degraded: float = option(0.4, "The share of samples made blurred, noisy or poor in tone.", 0, 1)
    positives: int = option(4000, "Positive samples that jitter makes at the least.", 1, 10**6)
    negatives: int = option(4000, "Negatives drawn at random, and in each mining.", 10, 10**6)
    overlap: float = option(0.3, "A window is a negative below this IoU with any object.", 0, 1)
    mining_megapixels: float = option(300, "One mining stops after this many.", 0.01, 10**6)
    megabytes: float = option(256, "Memory for a view's samples; the oldest go first.", 1, 10**6)


@attrs.frozen
class ScanOptions:
    """How an image is searched. A model keeps these."""

    levels_per_octave: int = option(4, "Pyramid levels for each doubling of size.", 1, 24)
    overlap: float | Literal["auto"] = option(
        "auto",
        "Above this IoU, a weaker detection is suppressed, or up to 0.5 after a verifier only "
        "loses score. Auto: 0.3, or more if objects overlap.",
        0.05,
        1,
    )
    voting: bool = option(True, "Average each box with the windows that agree with it.")


@attrs.frozen
class ValidationSettings:
    """How scores and the operating point are chosen."""

    share: float = option(0.2, "The share of images held out at a time.", 0.05, 0.5)
    false_alarms: float = option(
        0.5, "The most false alarms a megapixel, where there are only crops.", 0, 10**4
    )
    keep_verifier: Literal["auto", "always"] = option(
        "auto", "Auto: a model has its verifier only if that beats cascades alone, or gives angles."
    )


@attrs.frozen
class FitSpec:
    """A spec less its bootstrap and verifier, whose contracts import the code that uses this."""

    feature: Feature
    learner: Learner
    booster: Booster
    window: WindowSettings
    samples: SampleSettings
    scan: ScanOptions
    validation: ValidationSettings
