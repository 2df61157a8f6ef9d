"""A detector's figures on a data set."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from brfkit.boxes import Similarity
from brfkit.boxes import iou as box_iou
from brfkit.datasets.dataset import DEFAULT_LABEL, Dataset
from brfkit.errors import DataError, SpecError
from brfkit.evaluation.curve import Curve
from brfkit.evaluation.matching import match
from brfkit.parallel import ordered_map, thread_count
from brfkit.progress import Progress
from brfkit.runtime.detector import Detections, Detector

_COCO_THRESHOLDS = np.linspace(0.5, 0.95, 10).tolist()
_COCO_DETECTIONS = 100


@attrs.frozen
class Metrics:
    """Figures for one class, or for all. A figure that the data cannot give is None.

    ap: all-point average precision, with no cap on detections.
    coco_ap50, coco_ap: as pycocotools, at IoU 0.5 and .5:.95, on 100 detections an image.
    precision, recall, f1, false_positives_per_image: at the operating point.
    best_f1: at the best threshold for this very data.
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


@attrs.frozen(eq=False)
class Evaluation:
    """`overall` sums objects and false positives over all classes.

    It averages the rest over the classes that have objects. One with no detection has precision 0.
    """

    images: int
    iou: float
    overall: Metrics
    classes: dict[str, Metrics]
    curves: dict[str, Curve] = attrs.field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        classes = {label: attrs.asdict(metrics) for label, metrics in self.classes.items()}
        overall = attrs.asdict(self.overall)
        return {"images": self.images, "iou": self.iou, **overall, "classes": classes}


def evaluate(
    detector: Detector,
    data: Dataset,
    iou: float = 0.5,
    *,
    min_size: float | None = None,
    max_size: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Run a detector over labelled images and measure it."""
    if not 0 < iou <= 1:
        raise SpecError(f"iou: expected a number above 0 and up to 1, got {iou!r}.")
    names = names_in_data(detector.labels, data)
    results = ordered_map(
        lambda example: detector.detect(example.image, 0, min_size, max_size, threads=1),
        data,
        thread_count(threads),
    )
    found = list((progress or Progress()).track(results, "Evaluating", len(data)))
    return measure(found, data, detector.thresholds, iou, names=names)


def names_in_data(labels: Sequence[str], data: Dataset) -> dict[str, str]:
    """What the data calls each of a model's labels.

    Crops carry no name, so the default label stands for the other side's only one.
    """
    if len(labels) == len(data.labels) == 1 and DEFAULT_LABEL in (labels[0], data.labels[0]):
        return {labels[0]: data.labels[0]}
    by_folded = {name.casefold(): name for name in data.labels}
    names = {
        label: label if label in data.labels else by_folded.get(label.casefold(), label)
        for label in labels
    }
    if data.labels and not set(names.values()) & set(data.labels):
        raise DataError(
            f"The model finds {', '.join(labels)}, but the data labels {', '.join(data.labels)}. "
            "Check the data set, or train with the matching --label."
        )
    return names


def measure(
    found: Sequence[Detections],
    data: Dataset,
    thresholds: Mapping[str, float],
    iou: float = 0.5,
    similarity: Similarity = box_iou,
    names: Mapping[str, str] | None = None,
) -> Evaluation:
    """Measure any detector's results, given for each example in order and best first.

    thresholds: the operating point of each label to measure.
    similarity, iou: a detection is right if `similarity` to a free object reaches `iou`.
    names: what the data calls each label, where that differs.
    """
    if not len(data):
        raise DataError("There are no images to evaluate on.")
    classes, curves = {}, {}
    for label, threshold in thresholds.items():
        scores, outcomes, ranks, objects = [], [], [], 0
        for detections, example in zip(found, data, strict=True):
            mine = detections.select(detections.labels == label)
            truths, ignored = example.boxes_of((names or {}).get(label, label))
            own = match(mine.boxes, truths, ignored, [iou], similarity)
            outcomes.append(np.vstack([own, match(mine.boxes, truths, ignored, _COCO_THRESHOLDS)]))
            scores.append(mine.scores)
            ranks.append(np.arange(len(mine)))
            objects += len(truths)
        all_scores, all_outcomes = np.concatenate(scores), np.hstack(outcomes)
        capped = np.concatenate(ranks) < _COCO_DETECTIONS
        coco = [
            Curve.of(all_scores[capped], row[capped], objects).coco_average_precision()
            for row in all_outcomes[1:]
        ]
        curves[label] = Curve.of(all_scores, all_outcomes[0], objects)
        classes[label] = _metrics(curves[label], coco, threshold, len(data))
    return Evaluation(len(data), iou, _overall(list(classes.values())), classes, curves)


def _metrics(curve: Curve, coco: list[float], threshold: float, images: int) -> Metrics:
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


def _overall(classes: list[Metrics]) -> Metrics:
    present = [metrics for metrics in classes if metrics.objects] or classes
    figures: dict[str, Any] = {}
    for name in attrs.fields_dict(Metrics):
        if name in ("objects", "false_positives_per_image"):
            figures[name] = sum(getattr(metrics, name) for metrics in classes)
        else:
            values = [getattr(metrics, name) for metrics in present]
            known = [value for value in values if value is not None]
            figures[name] = sum(known) / len(values) if known else None
    return Metrics(**figures)
