"""The commands that make a model."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import brfkit
from brfkit.cli.parameters import (
    Crops,
    Data,
    Labels,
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
from brfkit.support.extras import require_extra
from brfkit.training.refining import DEFAULT_STRATEGY


def demo(*, out: Annotated[Path, Parameter(help="The folder to write to.")] = Path("demo")) -> None:
    """Train a face detector on bundled pictures, and find a face that it has not seen."""
    require_extra("demo", "The demo")
    from brfkit.cli import console, model_summaries
    from brfkit.cli.demo import run_demo

    with console.progress() as progress:
        detector, found, files = run_demo(out, progress)
    model_summaries.show_model(detector)
    for box, score, label in found:
        print(f"Found a {label} at {[round(edge) for edge in box]} with score {score:.3f}.")
    print(f"Wrote {' and '.join(map(str, files))}.")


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
        # Crops and negatives name no class, so they take the model's.
        default_labels = detector.labels if crops or not data else ()
        labels = [label] if label else default_labels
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
