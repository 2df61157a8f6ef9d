"""Detecting in many files: one that cannot be read does not stop the rest."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import groupby
from pathlib import Path

import attrs
from PIL import Image

from brfkit.cli import console
from brfkit.cli.formats import FORMATS, Result
from brfkit.cli.outputs import copy_paths, without_copies
from brfkit.errors import DataError
from brfkit.media.drawing import save_picture
from brfkit.media.images import list_images, read_image
from brfkit.media.video import is_video_file, open_video, video_writer
from brfkit.runtime.detector import Detector
from brfkit.support.arrays import Bytes
from brfkit.support.files import files_below
from brfkit.support.parallel import ordered_map, thread_count
from brfkit.support.progress import Progress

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
    detector.check_threshold(limits[0])
    detector.check_sizes(*limits[1:])
    files = [file for path in inputs for file in _files_of(path, draw)]
    # On a terminal the results show the progress, and a bar would write over them.
    with console.progress(shown=not sys.stdout.isatty()) as progress:
        copies = copy_paths(files, draw) if draw else {}
        batch = _Batch(detector, limits, copies, thread_count(threads), progress)
        FORMATS[format_name](batch.results(files), detector.labels)
    if batch.failures and len(files) > 1:
        console.note(f"{len(batch.failures)} of {len(files)} files could not be read.")
    return 1 if batch.failures else 0


@attrs.frozen
class _Batch:
    detector: Detector
    limits: Limits
    copies: dict[Path, Path]
    threads: int
    progress: Progress
    failures: list[DataError] = attrs.Factory(list)

    def results(self, files: Sequence[Path]) -> Iterator[Result]:
        for are_videos, group in groupby(files, is_video_file):
            for result in (self._videos if are_videos else self._images)(list(group)):
                if isinstance(result, DataError):
                    self.failures.append(result)
                    console.note(f"Error: {result}")
                else:
                    yield result

    def _look(
        self, file: Path, frame: int | None, image: Bytes, threads: int = 1
    ) -> tuple[Result, Image.Image | None]:
        found = self.detector.detect(image, *self.limits, threads=threads)
        picture = found.draw(image) if self.copies else None
        return Result(str(file), frame, image.shape[0], image.shape[1], found), picture

    def _images(self, files: list[Path]) -> Iterator[Result | DataError]:
        workers = min(self.threads, len(files))

        def process(file: Path) -> Result | DataError:
            try:
                image = read_image(file)
            except DataError as error:
                return error
            result, picture = self._look(file, None, image, self.threads // workers)
            if picture:
                save_picture(picture, self.copies[file])
            return result

        return self.progress.track(ordered_map(process, files, workers), "Detecting", len(files))

    def _videos(self, files: list[Path]) -> Iterator[Result | DataError]:
        for file in files:
            try:
                yield from self._frames(file)
            except DataError as error:
                yield error

    def _frames(self, file: Path) -> Iterator[Result]:
        with open_video(file) as video, ExitStack() as stack:
            if self.copies:
                write = stack.enter_context(video_writer(self.copies[file], video.rate))
            looks = ordered_map(
                lambda pair: self._look(file, *pair), enumerate(video.frames), self.threads
            )
            stack.enter_context(closing(looks))
            for result, picture in self.progress.track(looks, file.name, video.length):
                if picture:
                    write(picture)
                yield result


def _files_of(path: Path, draw: Path | None) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = list_images(path) + files_below(path, is_video_file)
    if not files:
        raise DataError(f"{path} holds no images or videos.")
    return without_copies(files, path, draw) if draw else files
