"""How detectors, data sets, results and progress show themselves in a notebook.

The classes that are shown import this module, so it takes them untyped.
"""

import base64
import io
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from html import escape
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np
from PIL import Image

from brfkit.errors import DataError
from brfkit.media.drawing import draw_detections
from brfkit.media.images import read_image
from brfkit.support.boxes import box_corners
from brfkit.support.progress import Progress
from brfkit.support.text import printable

_ROWS, _PROBLEMS, _THUMBNAILS, _THUMBNAIL_SIDE, _PICTURE_SIDE = 50, 5, 8, 240, 800
_CURVE_POINTS = 200
_REDRAW_SECONDS = 0.2


def detector_html(detector: Any) -> str:
    classes = detector.record.get("training", {}).get("classes", {})
    rows = []
    for label, threshold in detector.thresholds.items():
        views = [view for view in detector.views if view.label in (label, None)]
        windows = ", ".join(f"{v.frame.window.width}x{v.frame.window.height}" for v in views)
        summary = classes.get(label, {})
        figures = map((summary.get("validation") or {}).get, ("precision", "recall"))
        smallest = f"{min(view.min_size for view in views):.0f} px"
        rows.append([label, summary.get("objects"), windows, smallest, float(threshold), *figures])
    headings = "Label", "Objects", "Window", "From", "Threshold", "Precision", "Recall"
    held_out = any(summary["validation"].get("folds") != 0 for summary in classes.values())
    remark = " Precision and recall are from held-out images." if held_out else ""
    return _paragraph(f"A detector.{remark}") + _table(headings, rows)


def dataset_html(data: Any) -> str:
    """Counts, the first problems, and a few evenly spaced images with their boxes."""
    labelled = [example for example in data if len(example.boxes)]
    page = _paragraph(f"{len(data)} images, {len(data) - len(labelled)} of them without boxes.")
    page += _table(("Label", "Objects"), list(data.counts().items()))
    page += "".join(map(_paragraph, data.problems[:_PROBLEMS]))
    if len(data.problems) > _PROBLEMS:
        page += _paragraph(f"... and {len(data.problems) - _PROBLEMS} more in .problems")
    shown = labelled or data.examples
    for example in islice(shown, 0, None, -(-len(shown) // _THUMBNAILS) or 1):
        with suppress(DataError):
            small = _reduced(Image.fromarray(read_image(example.image)), _THUMBNAIL_SIDE)
            outlines = box_corners(example.boxes[~example.ignored]) * small.width / example.size[1]
            names = np.array(example.labels)[~example.ignored].tolist()
            page += _image(draw_detections(np.asarray(small), outlines, names, names), example.name)
    return page


def evaluation_html(evaluation: Any, headings: Mapping[str, str]) -> str:
    """The figures of each class, and its precision against recall. headings: by figure."""
    named = list(evaluation.classes.items())
    named = [("(all)", evaluation.overall), *named] if len(named) > 1 else named
    columns = ["Label", *(headings[name] for name in evaluation.figures)]
    figures_of = attrgetter(*evaluation.figures)
    curves = [_curve(*entry) for entry in islice(evaluation.curves.items(), _THUMBNAILS)]
    return (
        _paragraph(f"{evaluation.images} images, IoU {evaluation.iou:g}.")
        + _table(columns, [[label, *figures_of(metrics)] for label, metrics in named])
        + "".join(curves)
    )


def detections_html(found: Any, drawn: Image.Image | None = None) -> str:
    columns = {name: values for name, values in found.to_dict().items() if "corner" not in name}
    rows = list(zip(*(values.tolist() for values in columns.values()), strict=True))
    picture = _image(_reduced(drawn, _PICTURE_SIDE), "detections") if drawn else ""
    return picture + _paragraph(f"{len(found)} found.") + _table(list(columns), rows)


class NotebookProgress(Progress):
    """A bar in the cell's output, which appears once the work has taken a moment."""

    def __init__(self) -> None:
        self._display: Any = sys.modules["IPython"].display
        self._bar: Any = None
        self._drawn_at = time.monotonic()

    def update(self, activity: str, done: int, total: int) -> None:
        is_due = time.monotonic() - self._drawn_at >= _REDRAW_SECONDS
        if not (is_due or (self._bar and done == total)):
            return
        self._drawn_at = time.monotonic()
        bar = f'<progress value="{done:d}" max="{max(total, 1):d}"></progress> {_text(activity)}'
        content = {"text/html": bar, "text/plain": printable(f"{activity}: {done} of {total}")}
        if self._bar:
            self._bar.update(content, raw=True)
        else:
            self._bar = self._display.display(content, raw=True, display_id=True)

    def note(self, message: str) -> None:
        print(printable(message))


def default_progress() -> Progress:
    """A bar in a notebook, and nothing elsewhere."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return NotebookProgress() if hasattr(shell, "kernel") else Progress()


def _text(value: object) -> str:
    shown = "-" if value is None else f"{value:.3f}" if isinstance(value, float) else value
    # Notebooks would typeset what lies between two dollar signs in one element.
    return escape(printable(shown)).replace("$", "<span>$</span>")


def _paragraph(text: str) -> str:
    return f"<p>{_text(text)}</p>"


def _table(headings: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows[:_ROWS])
    more = _paragraph(f"... and {len(rows) - _ROWS} more") if len(rows) > _ROWS else ""
    return f"<table><thead>{line('th', headings)}</thead><tbody>{body}</tbody></table>{more}"


def _reduced(picture: Image.Image, side: int) -> Image.Image:
    picture.thumbnail((side, side))
    return picture


def _image(picture: Image.Image, title: str) -> str:
    picture.save(content := io.BytesIO(), "JPEG", quality=85)
    address = f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
    name = escape(printable(title))
    return f'<img src="{address}" alt="{name}" title="{name}" style="display:inline;margin:2px">'


def _curve(label: str, curve: Any) -> str:
    points = np.column_stack([curve.recall, 1 - curve.precision]) * 100
    # Most of a curve's points are the false alarms at its end, so take the finds instead.
    finds = points[curve.correct]
    kept = [*finds[:: len(finds) // _CURVE_POINTS + 1], *finds[-1:], *points[-1:]]
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in kept)
    return (
        '<figure style="display:inline-block;margin:8px">'
        '<svg viewBox="-2 -2 104 104" width="180" height="180" fill="none">'
        '<rect width="100" height="100" stroke="#999" stroke-width=".5"/>'
        f'<polyline points="{path}" stroke="#1f77b4" stroke-width="1.5"/></svg>'
        f"<figcaption>{_text(label)}: precision by recall</figcaption></figure>"
    )
