"""Help for testing plugins: conformance checks, and small problems to try a part on."""

from brfkit.testing.failure import ConformanceError
from brfkit.testing.model_checks import check_finds_objects
from brfkit.testing.scenes import generated_scenes
from brfkit.testing.suite import Check, checks_for, parametrize_with_checks
from brfkit.testing.workbench import example_trainer

__all__ = [
    "Check",
    "ConformanceError",
    "check_finds_objects",
    "checks_for",
    "example_trainer",
    "generated_scenes",
    "parametrize_with_checks",
]
