"""What a cascade file holds, as plain values, and the checks on them."""

from typing import NamedTuple

MIN_CONTRAST = 10.0
"""OpenCV rejects a Haar window whose standard deviation is no more than this."""

_LARGEST_WINDOW, _MOST_NODES = 256, 1024


class Rectangle(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    weight: float = 1


class Pattern(NamedTuple):
    """A Haar feature's rectangles, or the top left block of an LBP feature's 3 x 3."""

    rectangles: list[Rectangle]
    tilted: bool = False


class TreeNode(NamedTuple):
    """A child above 0 is a node's number; otherwise its negation is a leaf's.

    rule: Haar's threshold, or the eight 32-bit words of the LBP codes that go left.
    """

    left: int
    right: int
    pattern: Pattern
    rule: list[float]


class Tree(NamedTuple):
    nodes: list[TreeNode]
    leaves: list[float]


class Stage(NamedTuple):
    threshold: float
    trees: list[Tree]


class CascadeFile(NamedTuple):
    height: int
    width: int
    is_lbp: bool
    stages: list[Stage]


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def check(cascade: CascadeFile) -> None:
    """Raise ValueError unless every index and rectangle is in range."""
    sides = cascade.height, cascade.width
    require(
        3 <= min(sides) <= max(sides) <= _LARGEST_WINDOW,
        f"its window is not 3 to {_LARGEST_WINDOW} px",
    )
    require(cascade.stages and all(stage.trees for stage in cascade.stages), "a stage is empty")
    for tree in (tree for stage in cascade.stages for tree in stage.trees):
        require(1 <= len(tree.nodes) <= _MOST_NODES, f"a tree should have 1 to {_MOST_NODES} nodes")
        require(len(tree.leaves) == len(tree.nodes) + 1, "a tree needs a leaf more than its nodes")
        inner = [n for node in tree.nodes for n in (node.left, node.right) if n > 0]
        require(len(inner) == len(set(inner)), "a node has two parents")
        for number, node in enumerate(tree.nodes):
            for child in node.left, node.right:
                is_leaf, is_later = -len(tree.leaves) < child <= 0, number < child < len(tree.nodes)
                require(is_leaf or is_later, f"a node's child {child} is no leaf or later node")
            for rectangle in node.pattern.rectangles:
                _check_rectangle(rectangle, node.pattern.tilted, cascade)


def _check_rectangle(rectangle: Rectangle, tilted: bool, cascade: CascadeFile) -> None:
    x, y, width, height, weight = rectangle
    blocks = 3 if cascade.is_lbp else 1
    left, right = x - height * tilted, x + blocks * width
    bottom = y + blocks * height + width * tilted
    inside = (
        min(left, y, width, height) >= 0 and right <= cascade.width and bottom <= cascade.height
    )
    require(inside, f"the rectangle {x} {y} {width} {height} leaves the window")
    require(abs(weight) <= 1000, f"the weight {weight:g} is too large")
