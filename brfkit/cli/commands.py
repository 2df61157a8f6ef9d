"""Each command's arguments and help."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

import brfkit
from brfkit.cli.studies import compare

app = App(
    name="brfkit",
    help="Train and run boosted sliding-window object detectors.",
    version=brfkit.__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
app.command(compare)

Model = Annotated[Path, Parameter(help="A model file.")]
Output = Annotated[Path, Parameter(name=["--output", "-o"], help="The file to write.")]
Data = Annotated[Path | None, Parameter(help="An annotation file, or a folder with one data set.")]
Split = Annotated[str | None, Parameter(help="A split list or sub-folder of DATA.")]
Crops = Annotated[Path | None, Parameter(help="A folder of images that each show just the object.")]
Negatives = Annotated[
    tuple[Path, ...], Parameter(help="A folder of images without the object.", show_default=False)
]
Labels = Annotated[
    tuple[str, ...], Parameter(help="A class to use; all by default.", show_default=False)
]
Overrides = Annotated[
    tuple[str, ...],
    Parameter(
        name="--set", help="An option of the spec, as in learner.bits=7.", show_default=False
    ),
]
SpecName = Annotated[str, Parameter(help="A preset's name, or a TOML file.")]
Seed = Annotated[int, Parameter(help="The same seed gives the same model.")]
Threads = Annotated[int | None, Parameter(help="Threads to use; by default every core, up to 8.")]
MinSize = Annotated[float | None, Parameter(help="The smallest object's shorter side, in pixels.")]
MaxSize = Annotated[float | None, Parameter(help="The largest object's shorter side, in pixels.")]
Json = Annotated[bool, Parameter(help="Print JSON.", show_default=False)]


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
    data: Data = None,
    /,
    *,
    output: Output,
    spec: SpecName = "default",
    overrides: Overrides = (),
    label: Labels = (),
    split: Split = None,
    crops: Crops = None,
    negatives: Negatives = (),
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Train a detector from labelled images, or from crops and negatives."""
    from brfkit.cli import console, model_summaries, outputs, summaries

    recipe = brfkit.load_spec(spec, overrides)
    outputs.check_model_output(output, data, Path(spec))
    with console.progress() as progress:
        dataset = brfkit.read_dataset(data, split, label, crops=crops, negatives=negatives)
        outputs.check_not_in(dataset, output)
        console.note_problems(dataset)
        detector = brfkit.train(dataset, recipe, seed, threads=threads, progress=progress)
    detector.save(output)
    model_summaries.show_model(detector)
    summaries.show_saved(output, progress.seconds)


@app.command
def refine(
    model: Model,
    data: Data = None,
    /,
    *,
    output: Output,
    strategy: Annotated[str, Parameter(help="A bootstrap, as listed by `brfkit plugins`.")],
    overrides: Overrides = (),
    label: Annotated[
        str | None, Parameter(help="The class of the crops, or of a model trained on crops.")
    ] = None,
    split: Split = None,
    crops: Crops = None,
    negatives: Negatives = (),
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Improve a model with images that it gets wrong, given together with the original data."""
    from brfkit.cli import console, model_summaries, outputs, summaries

    detector = brfkit.load(model)
    outputs.check_model_output(output, model, data)
    with console.progress() as progress:
        labels = label or (detector.labels if data is None or crops else None)
        dataset = brfkit.read_dataset(data, split, labels, crops=crops, negatives=negatives)
        outputs.check_not_in(dataset, output)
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
def detect(
    model: Model,
    inputs: Annotated[list[Path], Parameter(help="Images, videos, or folders of them.")],
    /,
    *,
    threshold: Annotated[
        float | None, Parameter(help="The least score; by default the model's operating point.")
    ] = None,
    min_size: MinSize = None,
    max_size: MaxSize = None,
    format: Annotated[
        Literal["table", "jsonl", "csv", "coco"], Parameter(help="How to print the results.")
    ] = "table",
    draw: Annotated[
        Path | None, Parameter(help="A folder for copies with the boxes drawn.")
    ] = None,
    threads: Threads = None,
) -> int:
    """Find objects in images and videos."""
    from brfkit.cli.batch import detect_all

    detector = brfkit.load(model)
    return detect_all(detector, inputs, (threshold, min_size, max_size), format, draw, threads)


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
        outputs.check_output(report, model, data)
    with console.progress() as progress:
        dataset = brfkit.read_dataset(data, split, label, negatives=negatives)
        console.note_problems(dataset)
        options: dict[str, Any] = {"min_size": min_size, "max_size": max_size}
        options |= {"threads": threads, "progress": progress}
        if report:
            from brfkit.studies.model_report import write_report

            outputs.check_not_in(dataset, report)
            result = write_report(detector, dataset, report, iou, title=model.name, **options)
        else:
            result = brfkit.evaluate(detector, dataset, iou, **options)
    if json:
        console.print_json(result.to_dict())
    else:
        summaries.show_evaluation(result)


@app.command
def export(
    model: Model, /, *, output: Output, min_size: MinSize = None, max_size: MaxSize = None
) -> None:
    """Write a model as ONNX (.onnx) or as an OpenCV cascade (.xml)."""
    from brfkit.cli import console, outputs, summaries

    detector = brfkit.load(model)
    outputs.check_output(output, model)
    with console.progress() as progress:
        verdict = brfkit.export(detector, output, min_size, max_size)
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
    from brfkit.media.drawing import save_picture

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
        outputs.check_not_in(dataset, sheet)
    with console.progress() as progress:
        dataset = decodable(dataset, threads, progress)
    if sheet:
        save_picture(contact_sheet(dataset), sheet)
    (console.print_json if json else summaries.show_dataset)(describe_dataset(dataset, recipe))


@app.command
def plugins(*, json: Json = False) -> None:
    """List the parts, presets and options that a spec can use."""
    from brfkit.cli import console, summaries
    from brfkit.inspection.plugins import describe_plugins

    (console.print_json if json else summaries.show_plugins)(describe_plugins())
