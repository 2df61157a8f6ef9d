"""The command that runs a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    from brfkit.studies.results import Ranking


def compare(
    study: Annotated[Path, Parameter(help="A study, as a TOML file.")],
    /,
    *,
    out: Annotated[Path, Parameter(help="The folder for results. Its finished runs are reused.")],
    scheduler: Annotated[
        str | None, Parameter(help="A Dask scheduler's address; by default runs are local.")
    ] = None,
    data: Annotated[
        Path | None, Parameter(help="Where the paths of data sets start; by default at STUDY.")
    ] = None,
) -> int:
    """Train and measure the variants of a study, and write tables, plots and a report."""
    from brfkit.cli import console
    from brfkit.studies import comparison
    from brfkit.studies.folder import REPORT
    from brfkit.support.text import printable

    with console.progress() as progress:
        results = comparison.compare(study, out, scheduler, data=data, progress=progress)
    for ranking in results.rankings:
        print(printable(f"{ranking.data}: {ranking.test} ({ranking.description})"))
        _show_ranking(ranking)
        print()
    counts = f"{results.runs} runs: {results.reused} reused, {len(results.failures)} failed."
    print(f"{counts} Wrote {printable(out / REPORT)}.")
    return 1 if results.failures else 0


def _show_ranking(ranking: Ranking) -> None:
    from brfkit.cli.console import print_table
    from brfkit.evaluation.headings import HEADINGS

    figures = ["train_seconds", "scan_ms", "lookups_per_window"]
    ranked, rows = ranking.ranked, []
    for entry in ranked:
        score, gap = entry.spread(ranking.metric), ranking.difference(ranked[0], entry)
        accuracy = [score and score.mean, score and score.sd]
        costs = [spread and spread.mean for spread in map(entry.spread, figures)]
        rows.append([entry.name, *accuracy, gap and f"{gap.value:.3f} {gap.verdict}", *costs])
    headings = ["Variant", HEADINGS[ranking.metric], "SD", "Behind the best"]
    print_table(headings + [HEADINGS[figure] for figure in figures], rows)
