"""A study, checked and with its data read."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from brfkit.datasets.dataset import Dataset
from brfkit.datasets.read import PathLike, read_dataset
from brfkit.errors import SpecError, suggest
from brfkit.evaluation.evaluate import partial_labels_note
from brfkit.evaluation.label_names import names_in_data
from brfkit.exchange import load
from brfkit.parts.options import build
from brfkit.studies.measuring import Protocol
from brfkit.studies.tables import (
    BaselineTable,
    DataTable,
    Metric,
    Size,
    SourceTable,
    StudyTable,
    TestTable,
    check_distinct,
    errors_at,
    items,
    plain,
    tables,
)
from brfkit.studies.variants import BUDGETS, Variant, budgets_of, variants_of
from brfkit.training.spec import read_toml

StudySource = Mapping[str, Any] | PathLike


@attrs.frozen
class Baseline:
    """A finished model, and the names of the data sets to try it on."""

    name: str
    path: Path
    data: tuple[str, ...]


@attrs.frozen
class Test:
    name: str
    data: Dataset
    protocol: Protocol
    metric: Metric


@attrs.frozen
class Data:
    """One training set, and the test sets for whatever is trained on it."""

    name: str
    train: Dataset | None
    tests: tuple[Test, ...]


@attrs.frozen
class Study:
    title: str
    data: list[Data]
    variants: list[Variant]
    baselines: list[Baseline]
    seeds: list[int]
    sizes: list[Size]

    def notes(self) -> list[str]:
        """What a reader must know before trusting the comparison."""
        budgets = [budgets_of(variant.spec) for variant in self.variants]
        unequal = [key for key in BUDGETS if len({budget[key] for budget in budgets}) > 1]
        notes = [f"The variants do not share one budget: they differ in {key}." for key in unequal]
        for data in self.data:
            sets = [data.train, *(test.data for test in data.tests)]
            if problems := [problem for each in sets if each for problem in each.problems]:
                notes.append(f"{data.name} has {len(problems)} problems. The first: {problems[0]}")
            for test in data.tests:
                if note := partial_labels_note(test.data):
                    notes.append(f"{data.name}, {test.name}: {note}")
        return notes


def load_study(source: StudySource, data_folder: PathLike | None = None) -> Study:
    """Paths start at the study file; those of data start at `data_folder`, if there is one."""
    if isinstance(source, Mapping):
        return _study(source, "Study", Path.cwd(), data_folder)
    if not isinstance(source, str | os.PathLike):
        raise SpecError(f"A study is a TOML file or a mapping, not {source!r}.")
    path = Path(source)
    table = read_toml(path)
    with errors_at(path):
        return _study(table, path.stem, path.absolute().parent, data_folder)


def _study(source: Mapping[str, Any], title: str, home: Path, root: PathLike | None) -> Study:
    table = build(StudyTable, plain(source), "study")
    seeds, sizes = items(table.seeds, "seed", "seeds"), items(table.sizes, "size", "sizes")
    for name, values in ("seeds", seeds), ("sizes", sizes), ("data", table.data):
        if not values:
            raise SpecError(f"{name}: a study needs at least one.")
    variants = list(variants_of(table, home))
    data = [
        _data(each, place, home if root is None else Path(root).absolute(), bool(variants))
        for each, place in tables(DataTable, table.data, "data")
    ]
    names = [each.name for each in data]
    check_distinct(names, "data.name")
    baselines = [
        _baseline(each, place, home, names)
        for each, place in tables(BaselineTable, table.baselines, "baselines")
    ]
    if not variants and not baselines:
        raise SpecError("variants: there is nothing to compare. Add a variant or a baseline.")
    check_distinct(
        [each.name for each in variants] + [each.name for each in baselines],
        "the names of variants and baselines",
    )
    return Study(table.title or title, data, variants, baselines, seeds, sizes)


def _baseline(table: BaselineTable, place: str, home: Path, names: list[str]) -> Baseline:
    chosen = items(table.data, "text", f"{place}.data")
    for name in chosen:
        if name not in names:
            raise SpecError(f"{place}.data: there is no data set {name!r}. {suggest(name, names)}")
    path = home / table.path
    with errors_at(place):
        load(path)
    return Baseline(table.name or path.name, path, tuple(chosen or names))


def _data(table: DataTable, place: str, root: Path, trains: bool) -> Data:
    if trains and table.train is None:
        raise SpecError(f'{place}.train: missing. Give a table such as {{ path = "images" }}.')
    train = None
    if table.train is not None:
        train = _read(build(SourceTable, table.train, f"{place}.train"), f"{place}.train", root)
    tests = [
        _test(test, test_place, root, train)
        for test, test_place in tables(TestTable, table.tests, f"{place}.tests")
    ]
    if not tests:
        raise SpecError(f"{place}.tests: missing. Add a [[data.tests]] table.")
    check_distinct([test.name for test in tests], f"{place}.tests.name")
    return Data(table.name, train, tuple(tests))


def _test(table: TestTable, place: str, root: Path, train: Dataset | None) -> Test:
    low, high = (None if size == "auto" else size for size in (table.min_size, table.max_size))
    if low and high and high < low:
        raise SpecError(f"{place}.max_size: {high:g} is below the min_size of {low:g}.")
    if table.rule == "uiuc" and table.iou != 0.5:
        raise SpecError(f"{place}.iou: the rule 'uiuc' has a fixed limit. Leave iou out.")
    data = _read(table, place, root)
    if train is not None and train.labels and not table.labels:
        with errors_at(place):
            trained = names_in_data(train.labels, data).values()
        data = data.select(label for label in data.labels if label in trained)
    return Test(table.name, data, Protocol(low, high, table.rule, table.iou), table.metric)


def _read(table: SourceTable, place: str, root: Path) -> Dataset:
    labels = items(table.labels, "text", f"{place}.labels")
    negatives = items(table.negatives, "text", f"{place}.negatives")
    with errors_at(place):
        return read_dataset(
            root / table.path if table.path else None,
            table.split or None,
            labels,
            crops=root / table.crops if table.crops else None,
            negatives=[root / folder for folder in negatives],
        )
