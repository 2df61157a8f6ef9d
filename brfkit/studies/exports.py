"""A study's results as CSV and JSON."""

import csv
import io
import itertools
import json
from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from brfkit.studies.keys import versions
from brfkit.studies.results import Entry, Ranking, Results
from brfkit.support.text import spreadsheet_text

type Row = dict[str, Any]


def runs_csv(results: Results) -> bytes:
    return _csv([_cells(row) for row in _run_rows(results)])


def summary_csv(results: Results) -> bytes:
    return _csv(list(_summary_rows(results)))


def results_json(results: Results) -> bytes:
    document = {
        "title": results.title,
        "versions": versions(),
        "notes": results.notes,
        "failures": results.failures,
        "specs": results.specs,
        "summary": list(_summary_rows(results)),
        "differences": list(_difference_rows(results)),
        "runs": list(_run_rows(results)),
    }
    return json.dumps(document, indent=1).encode()


def _identity(ranking: Ranking, entry: Entry) -> Row:
    return {
        "data": ranking.data,
        "test": ranking.test,
        "variant": entry.variant,
        "size": entry.size,
    }


def _run_rows(results: Results) -> Iterator[Row]:
    for ranking in results.rankings:
        for entry in ranking.entries:
            for trial in entry.trials:
                figures = {"seed": trial["seed"], **trial["figures"], "classes": trial["classes"]}
                yield _identity(ranking, entry) | figures


def _summary_rows(results: Results) -> Iterator[Row]:
    for ranking in results.rankings:
        ranked = ranking.ranked
        for rank, entry in enumerate(ranked, 1):
            gap = ranking.difference(ranked[0], entry)
            row = _identity(ranking, entry) | {
                "rank": rank,
                "runs": len(entry.trials),
                "metric": ranking.metric,
                "behind_best": gap and gap.value,
                "margin": gap and gap.margin,
                "beyond_noise": gap and gap.beyond_noise,
            }
            for figure in _keys(trial["figures"] for trial in entry.trials):
                spread = entry.spread(figure)
                row |= {figure: spread and spread.mean, f"{figure}_sd": spread and spread.sd}
            yield row


def _difference_rows(results: Results) -> Iterator[Row]:
    for ranking in results.rankings:
        for better, worse in itertools.combinations(ranking.ranked, 2):
            if gap := ranking.difference(better, worse):
                pair = {"better": better.name, "worse": worse.name}
                verdict = attrs.asdict(gap) | {"beyond_noise": gap.beyond_noise}
                yield {"data": ranking.data, "test": ranking.test} | pair | verdict


def _keys(rows: Iterable[Row]) -> list[str]:
    """The keys that occur in any row. Rows differ, since only some runs measure angles."""
    return list(dict.fromkeys(key for row in rows for key in row))


def _cells(row: Row) -> Row:
    return {name: value for name, value in row.items() if not isinstance(value, dict)}


def _csv(rows: list[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    columns = _keys(rows)
    writer.writerows([columns] if rows else [])
    for row in rows:
        cells = map(row.get, columns)
        writer.writerow(spreadsheet_text(v) if isinstance(v, str) else v for v in cells)
    return text.getvalue().encode()
