"""LogitBoost for brfkit."""

from brfkit.plugin import Part, hookimpl
from brfkit_logit_boost.booster import LogitBoost

__all__ = ["LogitBoost"]


@hookimpl
def register_parts() -> list[type[Part]]:
    return [LogitBoost]
