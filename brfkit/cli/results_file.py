"""Where the text of the results goes: to stdout, or to a file."""

import re
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from types import TracebackType
from typing import BinaryIO

from brfkit.cli.coco_formats import JSON_MARK
from brfkit.cli.formats import Counts, Layout
from brfkit.cli.outputs import check_output
from brfkit.errors import SpecError, suggest
from brfkit.runtime.streaming import FrameDetections
from brfkit.support.files import replacing
from brfkit.support.ownership import OutputKind

_BY_SUFFIX = {
    ".csv": "csv",
    ".json": "coco",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".txt": "table",
}
# How each format starts. A file that starts so is an earlier result, which may be replaced.
_OPENINGS = (
    r"label +score +x1 +y1 +x2 +y2 ",
    r"image,label,score,x1,y1,x2,y2,frame(\r?\n|,angle,corner1_x,)",
    r'\{"image": "[^\n]*?", "width": \d+, "height": \d+, ("frame": \d+, )?"detections": \[',
    r"[\[{]" + JSON_MARK,
)


def format_name_for(output: Path | None) -> str:
    if output and output.suffix.lower() not in _BY_SUFFIX:
        raise SpecError(
            f"{output}: no format goes by the suffix {output.suffix!r}. "
            f"{suggest(output.suffix, _BY_SUFFIX)} Any other needs --format."
        )
    return _BY_SUFFIX[output.suffix.lower()] if output else "table"


class ResultsOutput(AbstractContextManager["ResultsOutput"]):
    """A file appears once it is complete or, for live input, grows as the results come.

    A run that could read nothing leaves the file as it was.
    """

    def __init__(
        self, path: Path | None, layout: Layout, inputs: Sequence[Path], is_live: bool
    ) -> None:
        self._path, self._layout, self._is_live = path, layout, is_live
        self._stack, self._has_started = ExitStack(), False
        self._file: BinaryIO | None = None
        if path:
            check_output(path, *inputs)
            # Counts are known by their columns, since anyone's table may start with `image`.
            counts = re.escape(Counts(layout.labels).start(False).rstrip()) + r"\r?\n"
            OutputKind.starting("results", "|".join([*_OPENINGS, counts]).encode()).check_free(path)

    def add(self, found: FrameDetections) -> None:
        if not self._has_started:
            self._start(found.angles is not None)
        self._write(self._layout.add(found))

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error:
            self._stack.__exit__(kind, error, traceback)
            return
        with self._stack:
            if not (self._has_started or self._path):
                self._start(has_angles=False)
            if self._has_started:
                self._write(self._layout.end())

    def _start(self, has_angles: bool) -> None:
        if self._path:
            opened = self._path.open("wb") if self._is_live else replacing(self._path)
            self._file = self._stack.enter_context(opened)
        self._has_started = True
        self._write(self._layout.start(has_angles))

    def _write(self, text: str) -> None:
        if self._file:
            self._file.write(text.encode())
        else:
            sys.stdout.write(text)
        (self._file or sys.stdout).flush()
