"""The command that finds objects: its arguments and help."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import brfkit
from brfkit.cli.parameters import Labels, MaxSize, MinSize, Model, Threads

FormatName = Literal["table", "jsonl", "csv", "counts", "coco", "coco-results"]


def detect(
    model: Model,
    inputs: Annotated[
        list[str],
        Parameter(help="Images, videos, folders of them, a camera's number or a stream's address."),
    ],
    /,
    *,
    output: Annotated[
        Path | None, Parameter(name=["--output", "-o"], help="A file for the results.")
    ] = None,
    format: Annotated[
        FormatName | None, Parameter(help="By default a table, or what the output's suffix names.")
    ] = None,
    threshold: Annotated[
        float | None, Parameter(help="The least score; by default the model's operating point.")
    ] = None,
    label: Labels = (),
    region: Annotated[
        str | None,
        Parameter(help="Search only X1,Y1,X2,Y2, in pixels.", allow_leading_hyphen=True),
    ] = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    draw: Annotated[
        Path | None, Parameter(help="A folder for copies with the boxes drawn.")
    ] = None,
    save_labels: Annotated[
        Path | None, Parameter(help="A folder for label files, to correct in a labelling tool.")
    ] = None,
    label_format: Annotated[
        str | None, Parameter(help="Their format: yolo (the default), voc, labelme or coco.")
    ] = None,
    annotations: Annotated[
        Path | None,
        Parameter(help="The COCO file whose ids coco-results uses; by default the nearest."),
    ] = None,
    threads: Threads = None,
) -> int:
    """Find objects in images, videos and live streams."""
    from brfkit.cli import batch

    detector = brfkit.load(model)
    detector.check_threshold(threshold)
    detector.check_sizes(min_size, max_size)
    options: dict[str, Any] = {"threshold": threshold, "min_size": min_size, "max_size": max_size}
    options |= {
        "labels": label or None,
        "region": None if region is None else _four_numbers(region),
    }
    if label_format and not save_labels:
        raise brfkit.SpecError("--label-format needs a folder to write to. Add --save-labels DIR.")
    destinations = batch.Destinations(
        output, format, draw, annotations, save_labels, label_format or "yolo"
    )
    return batch.detect_all(detector, inputs, options, destinations, threads)


def _four_numbers(text: str) -> tuple[float, ...]:
    try:
        x1, y1, x2, y2 = map(float, text.strip("()[] ").replace(",", " ").split())
    except ValueError:
        raise brfkit.SpecError(f"--region: expected X1,Y1,X2,Y2, got {text!r}.") from None
    return x1, y1, x2, y2
