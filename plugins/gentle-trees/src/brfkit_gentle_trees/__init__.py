"""Depth-2 trees and Gentle AdaBoost for brfkit."""

from brfkit.plugin import Part, hookimpl
from brfkit_gentle_trees.booster import GentleAdaboost
from brfkit_gentle_trees.tree import Depth2Tree

__all__ = ["Depth2Tree", "GentleAdaboost"]


@hookimpl
def register_parts() -> list[type[Part]]:
    return [Depth2Tree, GentleAdaboost]
