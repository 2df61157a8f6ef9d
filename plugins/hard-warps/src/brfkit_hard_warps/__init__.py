"""A bootstrap for brfkit that adds the hardest warped copies of the objects."""

from brfkit.plugin import Part, hookimpl
from brfkit_hard_warps.bootstrap import HardWarps

__all__ = ["HardWarps"]


@hookimpl
def register_parts() -> list[type[Part]]:
    return [HardWarps]
