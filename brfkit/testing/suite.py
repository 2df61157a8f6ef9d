"""Which checks a part must pass, and running them from pytest."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs

from brfkit.errors import PluginError
from brfkit.parts.part import Part
from brfkit.testing import (
    booster_checks,
    bootstrap_checks,
    feature_checks,
    format_checks,
    learner_checks,
    model_checks,
    part_checks,
    verifier_checks,
)
from brfkit.testing.failure import ConformanceError
from brfkit.testing.workbench import offered

type Rule = Callable[[Any], None]

# A feature need not export, and has its own ONNX check for when it does.
_EXPORTABLE = (*model_checks.CHECKS, model_checks.check_model_exports)
_RULES: dict[str, Sequence[Rule]] = {
    "feature": (*feature_checks.CHECKS, *model_checks.CHECKS),
    "learner": (*learner_checks.CHECKS, *_EXPORTABLE),
    "booster": (*booster_checks.CHECKS, *_EXPORTABLE),
    "bootstrap": (*bootstrap_checks.CHECKS, *_EXPORTABLE),
    "verifier": (*verifier_checks.CHECKS, *_EXPORTABLE),
    "reader": format_checks.READER_CHECKS,
    "exporter": format_checks.EXPORTER_CHECKS,
}


@attrs.frozen
class Check:
    """One rule for one part. Calling it raises ConformanceError, or SkipTest if it cannot apply."""

    part: Part
    rule: Rule

    @property
    def name(self) -> str:
        return self.rule.__name__.removeprefix("check_")

    def __str__(self) -> str:
        return f"{self.part.name}-{self.name}"

    def __call__(self) -> None:
        try:
            with offered(self.part):
                self.rule(self.part)
        except (ConformanceError, PluginError) as error:
            raise ConformanceError(
                f"The {self.part.kind} {self.part.name!r} fails {self.name}. {error}"
            ) from None


def checks_for(part: Part) -> list[Check]:
    """The checks of one part, with the options that it was given. It need not be installed."""
    if not isinstance(part, Part) or not hasattr(part, "name"):
        raise PluginError(f"Give an instance of a part that has a `name`, not {part!r}.")
    return [Check(part, rule) for rule in (*part_checks.CHECKS, *_RULES.get(part.kind, ()))]


def parametrize_with_checks(*parts: Part) -> Any:
    """Decorates a pytest test, whose argument `check` is then each check of each part in turn."""
    # Imported here, so that the rest of brfkit.testing works without pytest.
    import pytest

    checks = [check for part in parts for check in checks_for(part)]
    return pytest.mark.parametrize("check", checks, ids=str)
