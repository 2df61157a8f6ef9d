"""The command that measures a model."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import brfkit
from brfkit.cli.parameters import (
    Json,
    Labels,
    MaxSize,
    MinSize,
    Model,
    Negatives,
    Split,
    Threads,
)
from brfkit.support.extras import require_extra


def evaluate(
    model: Model,
    data: Annotated[Path, Parameter(help="An annotation file, or a folder with one data set.")],
    /,
    *,
    label: Labels = (),
    split: Split = None,
    negatives: Negatives = (),
    iou: Annotated[float, Parameter(help="The overlap at which a detection is right.")] = 0.5,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    json: Json = False,
    report: Annotated[Path | None, Parameter(help="Also write an HTML report here.")] = None,
    threads: Threads = None,
) -> None:
    """Measure a model on labelled images."""
    from brfkit.cli import console, outputs, summaries

    detector = brfkit.load(model)
    if report:
        require_extra("reports", "A report")
        outputs.check_output(report, model, data)
    with console.progress() as progress:
        dataset = brfkit.read_dataset(data, split, label, negatives=negatives)
        console.note_problems(dataset)
        options: dict[str, Any] = {"min_size": min_size, "max_size": max_size}
        options |= {"threads": threads, "progress": progress}
        if report:
            from brfkit.studies.model_report import MODEL_REPORT, write_report

            outputs.check_replaceable(report, MODEL_REPORT, dataset)
            result = write_report(detector, dataset, report, iou, title=model.name, **options)
        else:
            result = brfkit.evaluate(detector, dataset, iou, **options)
    if json:
        console.print_json(result.to_dict())
    else:
        summaries.show_evaluation(result)
