"""The command that exports a model."""

from typing import Annotated

from cyclopts import Parameter

import brfkit
from brfkit.cli.parameters import (
    MaxSize,
    MinSize,
    Model,
    Output,
)


def export(
    model: Model,
    /,
    *,
    output: Output,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    target: Annotated[str | None, Parameter(help="The platform to build native code for.")] = None,
) -> None:
    """Write a model in the format that the suffix names, such as .so, .wasm, .onnx or .xml."""
    from brfkit.cli import console, outputs, summaries

    detector = brfkit.load(model)
    outputs.check_output(output, model)
    with console.progress() as progress:
        note = brfkit.export(detector, output, min_size, max_size, target=target, overwrite=False)
    summaries.show_saved(output, progress.seconds)
    if note:
        print(note)
