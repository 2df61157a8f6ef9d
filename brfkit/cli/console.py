"""The terminal: results on stdout, progress and notes on stderr."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import rich.progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from brfkit.kernels.jit import on_first_compilation
from brfkit.support.progress import Progress
from brfkit.support.text import printable

if TYPE_CHECKING:
    from brfkit.datasets.dataset import Dataset

_PROBLEMS_SHOWN = 5


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def note_problems(data: Dataset) -> None:
    for problem in data.problems[:_PROBLEMS_SHOWN]:
        note(problem)
    if len(data.problems) > _PROBLEMS_SHOWN:
        note(f"... and {len(data.problems) - _PROBLEMS_SHOWN} more; `brfkit inspect` lists them.")


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def _cell(value: object) -> str:
    return (
        "-" if value is None else f"{value:.3f}" if isinstance(value, float) else printable(value)
    )


class Bars(Progress):
    """One bar for the present activity."""

    def __init__(self, display: rich.progress.Progress) -> None:
        self._display, self._bar = display, display.add_task("", total=None)
        self._start = time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    def update(self, activity: str, done: int, total: int) -> None:
        self._display.update(
            self._bar, description=printable(activity), completed=done, total=total
        )

    def note(self, message: str) -> None:
        note(message)


@contextmanager
def progress(shown: bool = True) -> Iterator[Bars]:
    """Bars if stderr is a terminal, and notes in any case."""
    display = rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not (shown and sys.stderr.isatty()),
    )
    message = (
        "Compiling for this processor, which takes some seconds. If that happens on every run, "
        "set NUMBA_CACHE_DIR to a folder that you can write to."
    )
    with display, on_first_compilation(lambda: note(message)):
        yield Bars(display)
