"""The commands that describe models, data sets and plugins."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import brfkit
from brfkit.cli.parameters import (
    Crops,
    Json,
    Labels,
    Negatives,
    SpecName,
    Split,
    Threads,
)


def inspect(
    path: Annotated[Path | None, Parameter(help="A model file, or a data set.")] = None,
    /,
    *,
    label: Labels = (),
    split: Split = None,
    crops: Crops = None,
    negatives: Negatives = (),
    spec: SpecName = "default",
    sheet: Annotated[
        Path | None, Parameter(help="Write a contact sheet of the boxes here.")
    ] = None,
    json: Json = False,
    threads: Threads = None,
) -> None:
    """Describe a model, or a data set and the windows that training would choose for it."""
    from brfkit.cli import console, model_summaries, outputs, summaries
    from brfkit.inspection.contact_sheet import contact_sheet
    from brfkit.inspection.datasets import decodable, describe_dataset
    from brfkit.inspection.models import describe_model, is_model
    from brfkit.media.saving import CONTACT_SHEET, save_picture

    if path and is_model(path):
        detector = brfkit.load(path)
        for_data = {"label": label, "split": split, "crops": crops, "negatives": negatives}
        for name, given in (for_data | {"spec": spec != "default", "sheet": sheet}).items():
            if given:
                raise brfkit.SpecError(
                    f"{path} is a model, and --{name} is for data. Leave it out."
                )
        if json:
            console.print_json(describe_model(detector))
        else:
            model_summaries.show_model(detector, with_spec=True)
        return
    recipe = brfkit.load_spec(spec)
    dataset = brfkit.read_dataset(path, split, label, crops=crops, negatives=negatives)
    if sheet:
        outputs.check_output(sheet, Path(spec))
        outputs.check_replaceable(sheet, CONTACT_SHEET, dataset)
    with console.progress() as progress:
        dataset = decodable(dataset, threads, progress)
    if sheet:
        save_picture(contact_sheet(dataset), sheet, CONTACT_SHEET)
    (console.print_json if json else summaries.show_dataset)(describe_dataset(dataset, recipe))


def plugins(*, json: Json = False) -> None:
    """List the parts, presets and options that a spec can use."""
    from brfkit.cli import console, summaries
    from brfkit.inspection.plugins import describe_plugins

    (console.print_json if json else summaries.show_plugins)(describe_plugins())
