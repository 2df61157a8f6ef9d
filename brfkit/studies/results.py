"""A study's runs, gathered over seeds and ranked."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import attrs

from brfkit.studies.noise import Difference, Spread
from brfkit.studies.runs import Run
from brfkit.studies.study import Data, Study
from brfkit.studies.worker import Result


@attrs.frozen(eq=False)
class Entry:
    """One variant at one training size, or one baseline, on one test set.

    trials: for each seed that finished, its `seed`, `figures`, `classes` and `curves`.
    """

    name: str
    variant: str
    size: int | None
    trials: list[dict[str, Any]] = attrs.field(repr=False)

    def spread(self, figure: str) -> Spread | None:
        values = [trial["figures"].get(figure) for trial in self.trials]
        known = [value for value in values if value is not None]
        return Spread.of(known, fixed=self.size is None) if known else None


@attrs.frozen(eq=False)
class Ranking:
    """The entries on one test set, in the study's order."""

    data: str
    test: str
    description: str
    metric: str
    entries: list[Entry]

    @property
    def ranked(self) -> list[Entry]:
        """Best first."""

        def score(entry: Entry) -> float:
            spread = entry.spread(self.metric)
            return spread.mean if spread else -math.inf

        return sorted(self.entries, key=score, reverse=True)

    def difference(self, first: Entry, second: Entry) -> Difference | None:
        one, other = first.spread(self.metric), second.spread(self.metric)
        return Difference.between(one, other) if one and other and first is not second else None


@attrs.frozen(eq=False)
class Results:
    """What a study found.

    rankings: one for each test set. specs: each variant's spec, with every option filled in.
    failures: why each failed run failed. reused: the runs that the output folder already held.
    """

    title: str
    rankings: list[Ranking]
    specs: dict[str, dict[str, Any]] = attrs.field(repr=False)
    notes: list[str]
    failures: dict[str, str]
    runs: int
    reused: int


def gather(study: Study, outcomes: Mapping[Run, Result | str], reused: int) -> Results:
    finished = {run: result for run, result in outcomes.items() if not isinstance(result, str)}
    failures = {str(run): cause for run, cause in outcomes.items() if isinstance(cause, str)}
    rankings = [
        _ranking(data, index, finished, name_sizes=len(study.sizes) > 1)
        for data in study.data
        for index in range(len(data.tests))
    ]
    specs = {variant.name: variant.spec.to_dict() for variant in study.variants}
    return Results(study.title, rankings, specs, study.notes(), failures, len(outcomes), reused)


def _ranking(data: Data, index: int, finished: Mapping[Run, Result], name_sizes: bool) -> Ranking:
    groups = defaultdict(list)
    for run, result in finished.items():
        if run.data is data:
            measured = result["tests"][index]
            figures = measured["figures"] | result["model"]
            groups[run.variant, run.size].append(measured | {"seed": run.seed, "figures": figures})
    entries = [
        Entry(f"{variant}, {size} images" if size and name_sizes else variant, variant, size, group)
        for (variant, size), group in groups.items()
    ]
    test = data.tests[index]
    objects = sum(test.data.counts().values())
    description = f"{len(test.data):,} images, {objects:,} objects, {test.protocol}"
    return Ranking(data.name, test.name, description, test.metric, entries)
