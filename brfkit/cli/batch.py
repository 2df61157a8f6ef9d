"""Detecting in many sources: one that cannot be read does not stop the rest."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from brfkit.cli import console, formats
from brfkit.cli.coco_formats import Coco, CocoResults
from brfkit.cli.coco_ids import coco_ids
from brfkit.cli.drawn_copies import DrawnCopies, without_copies
from brfkit.cli.interrupts import allow_time_to_complete
from brfkit.cli.results_file import ResultsOutput, format_name_for
from brfkit.cli.saved_labels import LabelSaver
from brfkit.datasets.read import read_dataset
from brfkit.errors import DataError, SpecError
from brfkit.media.live import LiveSource
from brfkit.media.pictures import Picture, Source, loaders
from brfkit.runtime.detector import Detector
from brfkit.runtime.streaming import FrameDetections, look_at_each, sources_of
from brfkit.support.parallel import thread_count
from brfkit.support.progress import Progress


class Destinations(NamedTuple):
    """Where results go, as the options of `brfkit detect` say."""

    output: Path | None
    format_name: str | None
    draw: Path | None
    annotations: Path | None
    label_folder: Path | None
    label_format: str


class _Searched(NamedTuple):
    """A picture and its detections.

    drawn: only for a video's frame, which must be encoded in order. Others are saved at once.
    """

    picture: Picture
    found: FrameDetections
    drawn: Image.Image | None


def detect_all(
    detector: Detector,
    inputs: Sequence[str],
    options: Mapping[str, Any],
    to: Destinations,
    threads: int | None,
) -> int:
    """Write the detections in every input, and return the exit status.

    options: the keywords for `Detector.detect`.
    """
    wanted = detector.check_labels(options["labels"]) or detector.labels
    labels = [label for label in detector.labels if label in wanted]
    sources = [source for given in inputs for source in _sources(given, to.draw)]
    files = [source for source in sources if isinstance(source, Path)]
    is_live = len(files) < len(sources)
    layout = _layout(detector, labels, inputs, files, to)
    output = ResultsOutput(to.output, layout, files, is_live)
    copies = DrawnCopies(to.draw, sources) if to.draw else None
    saver = (
        LabelSaver(to.label_folder, to.label_format, detector.labels) if to.label_folder else None
    )

    def search(picture: Picture, threads: int) -> _Searched:
        found = detector.detect(picture.pixels, threads=threads, **options)
        frame = FrameDetections.of(found, picture)
        if copies and picture.rate:
            return _Searched(picture, frame, frame.draw())
        if copies:
            copies.save_picture(picture, frame.draw())
        return _Searched(picture, frame, None)

    pictures = (
        each for source in sources for each in loaders(source, detector.tones, console.note)
    )
    results = look_at_each(search, pictures, thread_count(threads), reads_ahead=not is_live)
    failures, is_interrupted = 0, False
    with ExitStack() as stack:
        # On a terminal the results show the progress, and a bar would write over them.
        progress = stack.enter_context(console.progress(bool(to.output) or not sys.stdout.isatty()))
        stack.enter_context(output)
        if copies:
            stack.enter_context(copies)
        stack.enter_context(closing(results))
        try:
            for result in _with_progress(results, progress, len(sources)):
                if isinstance(result, DataError):
                    failures += 1
                    console.note(f"Error: {result}")
                    continue
                if copies and result.drawn:
                    copies.add_frame(result.picture, result.drawn)
                if saver:
                    saver.add(result.found)
                output.add(result.found)
        except KeyboardInterrupt:
            # That is how live input ordinarily ends, so its files are completed first.
            if not (is_interrupted := is_live):
                raise
            allow_time_to_complete()
    if saver:
        saver.save()
    if is_interrupted:
        raise KeyboardInterrupt
    if failures and len(sources) > 1:
        console.note(f"{failures} of {len(sources)} files could not be read in full.")
    return 1 if failures else 0


def _is_label_file(given: str) -> bool:
    return given.lower().endswith(".json") and Path(given).is_file()


def _sources(given: str, draw: Path | None) -> Sequence[Source]:
    if _is_label_file(given):
        console.note_problems(data := read_dataset(given))
        return [Path(example.name) for example in data]
    sources = sources_of(given, console.note)
    if draw and not LiveSource.named_by(given) and Path(given).is_dir():
        return without_copies([file for file in sources if isinstance(file, Path)], draw)
    return sources


def _layout(
    detector: Detector,
    labels: Sequence[str],
    inputs: Sequence[str],
    files: Sequence[Path],
    to: Destinations,
) -> formats.Layout:
    name = to.format_name or format_name_for(to.output)
    if name == "coco-results":
        named = to.annotations or next(map(Path, filter(_is_label_file, inputs)), None)
        return CocoResults(labels, coco_ids(files, detector.labels, named, console.note))
    if to.annotations:
        raise SpecError("--annotations is for --format coco-results. Leave it out.")
    if name == "coco":
        return Coco(detector.labels, inputs, files)
    return formats.ROW_LAYOUTS[name](labels)


def _with_progress(
    results: Iterable[_Searched | DataError], progress: Progress, sources: int
) -> Iterable[_Searched | DataError]:
    """Progress counts the frames within a video, and otherwise the files."""
    done = 0
    for result in results:
        picture = result.picture if isinstance(result, _Searched) else None
        if picture and picture.number is not None:
            done += picture.number == 0
            progress.update(Path(str(picture.source)).name, picture.number, picture.length)
        else:
            done += 1
            progress.update("Detecting", min(done, sources), sources)
        yield result
