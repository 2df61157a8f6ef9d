"""Plots, as SVG."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import attrs
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from brfkit.studies.measuring import FALSE_ALARM_RATES, RECALLS
from brfkit.studies.noise import Spread
from brfkit.support.arrays import Floats
from brfkit.support.text import printable

COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7"),
    *("#56b4e9", "#6a3d9a", "#8c564b", "#222222", "#a6a800"),
)
GREY = "#b9bec4"
"""For the remaining lines, when there are more lines than colours."""

TITLES = {
    "precision-recall": "Precision against recall",
    "miss-rate": "Miss rate against false positives",
    "speed": "Speed against accuracy",
    "size": "Accuracy against training size",
}

_LONGEST_NAME = 72
_LEAST_MISS_RATE = 1e-3
_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "brfkit",
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e8eb",
    "legend.frameon": False,
}


@attrs.frozen(eq=False)
class Series:
    """A named line. `curves` holds what `sampled_curves` gave for each seed."""

    name: str
    colour: str
    curves: list[dict[str, list[float]]]


@attrs.frozen
class Point:
    x: float
    y: Spread
    colour: str
    mark: str = ""


def colour(index: int) -> str:
    return COLOURS[index] if index < len(COLOURS) else GREY


def curves(series: Sequence[Series]) -> dict[str, str]:
    if not series:
        return {}
    return {"precision-recall": _precision_recall(series), "miss-rate": _miss_rate(series)}


def _precision_recall(series: Sequence[Series]) -> str:
    def draw(axes: Axes) -> None:
        means = _bands(axes, series, "precision", RECALLS, 0)
        # Good detectors differ only near the top right corner, so zoom in on that, as far as
        # still shows where each curve has equal precision and recall.
        knee = min(np.minimum(mean, RECALLS).max() for mean in means)
        low = next((low for low in (0.9, 0.8, 0.6, 0.4) if knee > low + (1 - low) / 4), 0)
        limits = low, 1 + (1 - low) / 50
        axes.set(xlabel="Recall", ylabel="Precision", xlim=limits, ylim=limits)

    return _svg(draw, _legend(series))


def _miss_rate(series: Sequence[Series]) -> str:
    def draw(axes: Axes) -> None:
        _bands(axes, series, "miss_rate", FALSE_ALARM_RATES, _LEAST_MISS_RATE)
        axes.set(xlabel="False positives an image", ylabel="Miss rate", xscale="log", yscale="log")
        axes.set(xlim=FALSE_ALARM_RATES[[0, -1]], ylim=(min(axes.get_ylim()[0], 0.05), 1.1))
        _plain_log_ticks(axes.xaxis, (1,))
        _plain_log_ticks(axes.yaxis, (1, 2, 5))

    return _svg(draw, _legend(series))


def speed_against_accuracy(points: Sequence[Point], metric: str) -> str:
    def draw(axes: Axes) -> None:
        for point in points:
            _dots(axes, [point])
            place = point.x, point.y.mean
            axes.annotate(point.mark, place, xytext=(5, 4), textcoords="offset points")
        ranks = " (numbers are ranks)" if points[0].mark.isdigit() else ""
        times = [point.x for point in points]
        axes.set(xlabel=f"Scan time, ms an image{ranks}", ylabel=metric, xscale="log")
        axes.set_xlim(min(times) / 1.6, max(times) * (1.6 if ranks else 3))
        _plain_log_ticks(axes.xaxis, (1, 2, 3, 5, 7) if max(times) < 20 * min(times) else (1, 3))

    return _svg(draw, {})


def accuracy_against_size(lines: dict[str, list[Point]], metric: str) -> str:
    def draw(axes: Axes) -> None:
        for points in lines.values():
            _dots(axes, sorted(points, key=lambda point: point.x))
        sizes = sorted({point.x for points in lines.values() for point in points})
        axes.set(xlabel="Training images with objects", ylabel=metric, xscale="log")
        axes.set_xticks(sizes, [f"{size:g}" for size in sizes])
        axes.minorticks_off()

    return _svg(draw, {name: points[0].colour for name, points in lines.items()})


def _legend(series: Sequence[Series]) -> dict[str, str]:
    return {line.name: line.colour for line in series}


def _bands(
    axes: Axes, series: Sequence[Series], curve: str, x: Floats, least: float
) -> list[Floats]:
    """Draw each mean over seeds within its range, and give the means."""
    means = []
    for line in series:
        seeds = np.maximum([seed[curve] for seed in line.curves], least)
        means.append(seeds.mean(axis=0))
        in_front = line.colour != GREY
        axes.plot(x, means[-1], color=line.colour, lw=1.6 if in_front else 0.7, zorder=2 + in_front)
        if in_front and len(seeds) > 1:
            axes.fill_between(x, seeds.min(0), seeds.max(0), color=line.colour, alpha=0.09, lw=0)
    return means


def _dots(axes: Axes, points: Sequence[Point]) -> None:
    x, y, sd = np.array([(point.x, point.y.mean, point.y.sd or 0) for point in points]).T
    axes.errorbar(x, y, sd, color=points[0].colour, marker="o", markersize=5, elinewidth=1)


def _plain_log_ticks(axis: Any, steps: tuple[int, ...]) -> None:
    # The usual labels are mathtext, which is off so that users' names stay text.
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def _svg(draw: Callable[[Axes], None], legend: dict[str, str]) -> str:
    named = [(_shortened(name), colour) for name, colour in legend.items() if colour != GREY]
    if len(named) < len(legend):
        named.append((f"{len(legend) - len(named)} others", GREY))
    columns = 2 if all(len(name) <= 32 for name, _ in named) else 1
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The viewer draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure((5.4, 3.5 + 0.19 * -(-len(named) // columns)), layout="constrained")
        draw(figure.subplots())
        if named:
            handles = [Line2D([], [], color=colour, lw=2.5) for _, colour in named]
            # The space keeps a name that starts with an underscore from being hidden.
            labels = [f" {name}" for name, _ in named]
            figure.legend(handles, labels, loc="outside lower center", ncols=columns)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def _shortened(name: str) -> str:
    name, half = printable(name), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"
