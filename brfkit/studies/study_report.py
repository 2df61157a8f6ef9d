"""The report on a study, and its plots as files of their own."""

import itertools
from collections import defaultdict

import attrs

from brfkit.evaluation.headings import HEADINGS
from brfkit.studies import plots
from brfkit.studies.folder import REPORT
from brfkit.studies.pages import render
from brfkit.studies.results import Entry, Ranking, Results


@attrs.frozen(eq=False)
class _Section:
    ranking: Ranking
    colours: dict[Entry, str]
    plots: dict[str, str]


def report_names(test_sets: int) -> list[str]:
    """Every file that `report_files` may give."""
    kinds = itertools.product(range(1, test_sets + 1), plots.TITLES)
    return [REPORT, *itertools.starmap(_plot_name, kinds)]


def report_files(results: Results) -> dict[str, bytes]:
    sections = [_section(ranking) for ranking in results.rankings]
    failures = defaultdict(list)
    for run, cause in results.failures.items():
        failures[cause].append(run)
    page = render("study.html", results=results, sections=sections, failures=failures)
    return {REPORT: page} | {
        _plot_name(number, kind): svg.encode()
        for number, section in enumerate(sections, 1)
        for kind, svg in section.plots.items()
    }


def _plot_name(number: int, kind: str) -> str:
    return f"plots/{number}-{kind}.svg"


def _section(ranking: Ranking) -> _Section:
    # While there are colours for all, an entry keeps its own from one test set to the next.
    order = ranking.entries if len(ranking.entries) <= len(plots.COLOURS) else ranking.ranked
    colours = {entry: plots.colour(index) for index, entry in enumerate(order)}
    ranked, metric = ranking.ranked, HEADINGS[ranking.metric]
    series, speeds = [], []
    by_size: dict[str, list[plots.Point]] = defaultdict(list)
    variants = list(dict.fromkeys(entry.variant for entry in order))
    for entry, colour in colours.items():
        accuracy, scan = entry.spread(ranking.metric), entry.spread("scan_ms")
        if accuracy and scan:
            curves = [trial["curves"] for trial in entry.trials]
            series.append(plots.Series(entry.name, colour, curves))
            speeds.append(plots.Point(scan.mean, accuracy, colour, str(ranked.index(entry) + 1)))
            if entry.size:
                shade = plots.colour(variants.index(entry.variant))
                by_size[entry.variant].append(plots.Point(entry.size, accuracy, shade))
    drawn = plots.curves(series)
    if speeds:
        drawn["speed"] = plots.speed_against_accuracy(speeds, metric)
    if any(len(points) > 1 for points in by_size.values()):
        drawn["size"] = plots.accuracy_against_size(by_size, metric)
    return _Section(ranking, colours, drawn)
