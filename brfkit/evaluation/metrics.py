"""The figures of an evaluation, for each class and for all."""

from typing import Any

import attrs
import numpy as np

from brfkit.evaluation.curve import Curve
from brfkit.evaluation.headings import HEADINGS
from brfkit.media.notebook import evaluation_html

_ANGLE_FIGURES = "rotated_ap", "angle_error"


@attrs.frozen
class Metrics:
    """Figures for one class, or for all. A figure that the data cannot give is None.

    ap: all-point average precision, with no cap on detections.
    coco_ap50, coco_ap: as pycocotools, at IoU 0.5 and .5:.95, on 100 detections an image.
    precision, recall, f1, false_positives_per_image: at the operating point.
    best_f1: at the best threshold for this very data.
    rotated_ap: as `ap`, by the overlap of oriented boxes.
    angle_error: the median, in degrees, over the elongated objects found at the operating point.
        It and `rotated_ap` need a model and labels that both have angles.
    """

    objects: int
    ap: float | None
    coco_ap50: float | None
    coco_ap: float | None
    equal_error_recall: float | None
    precision: float | None
    recall: float | None
    f1: float | None
    best_f1: float | None
    false_positives_per_image: float
    rotated_ap: float | None = None
    angle_error: float | None = None


@attrs.frozen(eq=False)
class Evaluation:
    """`overall` sums objects and false positives over all classes.

    It averages the rest over the classes that have objects. One with no detection has precision 0.
    Its `rotated_ap` is over the classes that have angles, and its `angle_error` over their objects.
    """

    images: int
    iou: float
    overall: Metrics
    classes: dict[str, Metrics]
    curves: dict[str, Curve] = attrs.field(repr=False)

    @property
    def figures(self) -> list[str]:
        """The fields of `Metrics` that tables show: those of angles only if there are any."""
        absent = [name for name in _ANGLE_FIGURES if getattr(self.overall, name) is None]
        return [name for name in attrs.fields_dict(Metrics) if name not in absent]

    def _repr_html_(self) -> str:
        return evaluation_html(self, HEADINGS)

    def to_dict(self) -> dict[str, Any]:
        classes = {label: attrs.asdict(metrics) for label, metrics in self.classes.items()}
        overall = attrs.asdict(self.overall)
        return {"images": self.images, "iou": self.iou, **overall, "classes": classes}


def class_metrics(curve: Curve, coco: list[float], threshold: float, images: int) -> Metrics:
    right, wrong = curve.counts_at(threshold)

    def if_any(value: float) -> float | None:
        return value if curve.objects else None

    return Metrics(
        objects=curve.objects,
        ap=if_any(curve.average_precision()),
        coco_ap50=if_any(coco[0]),
        coco_ap=if_any(float(np.mean(coco))),
        equal_error_recall=if_any(curve.equal_error_recall()),
        precision=right / (right + wrong) if right + wrong else None,
        recall=if_any(right / max(curve.objects, 1)),
        f1=if_any(2 * right / max(right + wrong + curve.objects, 1)),
        best_f1=if_any(curve.best_f1()),
        false_positives_per_image=wrong / images,
    )


def overall_metrics(classes: list[Metrics], errors: list[float]) -> Metrics:
    present = [metrics for metrics in classes if metrics.objects] or classes
    figures: dict[str, Any] = {}
    for name in attrs.fields_dict(Metrics):
        if name in ("objects", "false_positives_per_image"):
            figures[name] = sum(getattr(metrics, name) for metrics in classes)
        else:
            values = [getattr(metrics, name) for metrics in present]
            known = [value for value in values if value is not None]
            figures[name] = sum(known) / len(values) if known else None
    rotated = [metrics.rotated_ap for metrics in classes if metrics.rotated_ap is not None]
    figures["rotated_ap"] = float(np.mean(rotated)) if rotated else None
    figures["angle_error"] = median_or_none(errors)
    return Metrics(**figures)


def median_or_none(values: list[float]) -> float | None:
    return float(np.median(values)) if values else None
