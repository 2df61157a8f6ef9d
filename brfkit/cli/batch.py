"""Detecting in many files: one that cannot be read does not stop the rest."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from brfkit.cli import console
from brfkit.cli.formats import FORMATS, Result
from brfkit.drawing import draw_detections, save_picture
from brfkit.errors import BrfkitError, DataError
from brfkit.images import list_images, read_image
from brfkit.parallel import ordered_map, thread_count
from brfkit.runtime.detector import Detector

Limits = tuple[float | None, float | None, float | None]
"""threshold, min_size and max_size."""


def detect_all(
    detector: Detector,
    inputs: Sequence[Path],
    limits: Limits,
    format_name: str,
    draw: Path | None,
    threads: int | None,
) -> int:
    """Print the detections in every input, and return the exit status."""
    files = [file for path in inputs for file in _files_of(path)]
    pictures = _picture_paths(files, draw) if draw else {}
    workers = min(thread_count(threads), len(files))
    failures = []

    def process(file: Path) -> Result | DataError:
        try:
            image = read_image(file)
        except DataError as error:
            return error
        found = detector.detect(image, *limits, threads=threads if workers == 1 else 1)
        if draw:
            save_picture(draw_detections(image, found), pictures[file])
        return Result(str(file), image.shape[0], image.shape[1], found)

    def results(progress: console.Bars) -> Iterator[Result]:
        for result in progress.track(ordered_map(process, files, workers), "Detecting", len(files)):
            if isinstance(result, DataError):
                failures.append(result)
                console.note(f"Error: {result}")
            else:
                yield result

    # On a terminal the results show the progress, and a bar would write over them.
    with console.progress(shown=not sys.stdout.isatty()) as progress:
        FORMATS[format_name](results(progress), detector.labels)
    if failures and len(files) > 1:
        console.note(f"{len(failures)} of {len(files)} files could not be read.")
    return 1 if failures else 0


def _files_of(path: Path) -> list[Path]:
    files = list_images(path) if path.is_dir() else [path]
    if not files:
        raise DataError(f"{path} holds no images.")
    return files


def _picture_paths(files: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """A different name in `folder` for each input."""
    if any(file.resolve().parent == folder.resolve() for file in files):
        raise BrfkitError(
            f"--draw {folder} would write over the inputs there. Give another folder."
        )
    pictures, uses = {}, dict[str, int]()
    for file in files:
        suffix = file.suffix if file.suffix.lower() in (".jpg", ".jpeg") else ".png"
        name = f"{file.stem}{suffix}"
        while (count := uses.setdefault(name.casefold(), 0)) > 0:
            uses[name.casefold()] += 1
            name = f"{Path(name).stem}-{count + 1}{suffix}"
        uses[name.casefold()] = 1
        pictures[file] = folder / name
    return pictures
