"""Running a study from start to finish."""

from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path

from brfkit.datasets.read import PathLike
from brfkit.media.notebook import default_progress
from brfkit.studies import exports
from brfkit.studies.executors import executor_for, outcomes
from brfkit.studies.folder import StudyFolder
from brfkit.studies.keys import Keys
from brfkit.studies.results import Results, gather
from brfkit.studies.runs import plan
from brfkit.studies.study import StudySource, load_study
from brfkit.support.extras import require_extra
from brfkit.support.progress import Progress

_EXPORTS = {
    "runs.csv": exports.runs_csv,
    "summary.csv": exports.summary_csv,
    "results.json": exports.results_json,
}


def compare(
    study: StudySource,
    out: PathLike,
    scheduler: str | Executor | None = None,
    *,
    data: PathLike | None = None,
    progress: Progress | None = None,
) -> Results:
    """Train and measure every variant of a study, and write tables, plots and a report.

    study: a TOML file, or a mapping with the same keys.
    out: the folder to write to. Runs that it already holds are not repeated.
    scheduler: a Dask scheduler's address, or an executor. None runs in this process.
    data: the folder at which the paths of data sets start, instead of the study file's.

    A run that fails is listed in the result's `failures`, and the others finish.
    """
    require_extra("reports", "A study")
    from brfkit.studies.study_report import report_files, report_names

    loaded, progress = load_study(study, data), progress or default_progress()
    runs = list(plan(loaded))
    folder = StudyFolder(Path(out))
    folder.check_free([*_EXPORTS, *report_names(sum(len(each.tests) for each in loaded.data))])
    for note in loaded.notes():
        progress.note(note)

    key_of = Keys().of
    keys = {run: key_of(run) for run in progress.track(runs, "Reading the data", len(runs))}
    known = {key: folder.result(key) for key in keys.values()}
    reused = sum(known[key] is not None for key in keys.values())
    if waiting := {key: run for run, key in keys.items() if known[key] is None}:
        with (
            executor_for(scheduler, progress) as executor,
            closing(outcomes(executor, waiting)) as ended,
        ):
            for key, outcome in progress.track(ended, "Running", len(waiting)):
                known[key] = outcome
                if isinstance(outcome, str):
                    progress.note(f"{waiting[key]} failed: {outcome}")
                else:
                    folder.keep(key, outcome)

    results = gather(loaded, {run: known[key] for run, key in keys.items()}, reused)
    tables = {name: export(results) for name, export in _EXPORTS.items()}
    folder.publish(tables | report_files(results))
    return results
