"""Each command's arguments and help."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

import brfkit
from brfkit.cli.detect import detect
from brfkit.cli.label import label_folder
from brfkit.cli.parameters import (
    Crops,
    Data,
    Json,
    Labels,
    MaxSize,
    MinSize,
    Model,
    Negatives,
    Output,
    Overrides,
    Partial,
    Seed,
    SpecName,
    Split,
    Threads,
)
from brfkit.cli.studies import compare
from brfkit.support.extras import require_extra
from brfkit.training.refining import DEFAULT_STRATEGY

app = App(
    name="brfkit",
    help="Train and run boosted sliding-window object detectors.",
    version=brfkit.__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
app.command(compare)
app.command(detect)
app.command(label_folder, name="label")


@app.command
def demo(*, out: Annotated[Path, Parameter(help="The folder to write to.")] = Path("demo")) -> None:
    """Train a face detector on bundled pictures, and find a face that it has not seen."""
    from brfkit.cli import console, model_summaries
    from brfkit.cli.demo import run_demo

    with console.progress() as progress:
        detector, found, files = run_demo(out, progress)
    model_summaries.show_model(detector)
    for box, score, label in found:
        print(f"Found a {label} at {[round(edge) for edge in box]} with score {score:.3f}.")
    print(f"Wrote {' and '.join(map(str, files))}.")


@app.command
def train(
    data: Data = (),
    /,
    *,
    output: Output,
    spec: SpecName = "default",
    overrides: Overrides = (),
    label: Labels = (),
    split: Split = None,
    crops: Crops = None,
    negatives: Negatives = (),
    partial: Partial = False,
    any_angle: Annotated[
        bool,
        Parameter(help="The objects are upright here; find them at any angle.", show_default=False),
    ] = False,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Train a detector from labelled images, or from crops and negatives."""
    from brfkit.cli import console, model_summaries, outputs, summaries
    from brfkit.cli.joining import read_joined

    recipe = brfkit.load_spec(spec, overrides)
    outputs.check_model_output(output, *data, Path(spec))
    with console.progress() as progress:
        dataset = read_joined(data, split, label, crops, negatives, partial)
        outputs.check_replaceable(output, outputs.MODEL, dataset)
        console.note_problems(dataset)
        detector = brfkit.train(
            dataset, recipe, seed, any_angle=any_angle, threads=threads, progress=progress
        )
    detector.save(output)
    model_summaries.show_model(detector)
    summaries.show_saved(output, progress.seconds)


@app.command
def refine(
    model: Model,
    data: Data = (),
    /,
    *,
    output: Output,
    strategy: Annotated[
        str, Parameter(help="A bootstrap, as listed by `brfkit plugins`.")
    ] = DEFAULT_STRATEGY,
    overrides: Overrides = (),
    label: Annotated[
        str | None, Parameter(help="The class of the crops, or of a model trained on crops.")
    ] = None,
    split: Split = None,
    crops: Crops = None,
    negatives: Negatives = (),
    partial: Partial = False,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Improve a model with images that it gets wrong, given together with the original data."""
    from brfkit.cli import console, model_summaries, outputs, summaries
    from brfkit.cli.joining import read_joined

    detector = brfkit.load(model)
    outputs.check_model_output(output, model, *data)
    with console.progress() as progress:
        labels = [label] if label else detector.labels if crops or not data else ()
        dataset = read_joined(data, split, labels, crops, negatives, partial)
        outputs.check_replaceable(output, outputs.MODEL, dataset)
        console.note_problems(dataset)
        refined = brfkit.refine(
            detector,
            dataset,
            strategy,
            seed,
            overrides=overrides,
            threads=threads,
            progress=progress,
        )
    refined.save(output)
    model_summaries.show_refinement(refined.record["refinements"][-1])
    summaries.show_saved(output, progress.seconds)


@app.command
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


@app.command
def export(
    model: Model,
    /,
    *,
    output: Output,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    target: Annotated[str | None, Parameter(help="The platform to build native code for.")] = None,
) -> None:
    """Write a model in the format that the suffix names, such as .onnx, or .xml for OpenCV."""
    from brfkit.cli import console, outputs, summaries

    detector = brfkit.load(model)
    outputs.check_output(output, model)
    with console.progress() as progress:
        verdict = brfkit.export(
            detector, output, min_size, max_size, target=target, overwrite=False
        )
    summaries.show_saved(output, progress.seconds)
    print(verdict)


@app.command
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
    from brfkit.media.drawing import CONTACT_SHEET, save_picture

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


@app.command
def plugins(*, json: Json = False) -> None:
    """List the parts, presets and options that a spec can use."""
    from brfkit.cli import console, summaries
    from brfkit.inspection.plugins import describe_plugins

    (console.print_json if json else summaries.show_plugins)(describe_plugins())
