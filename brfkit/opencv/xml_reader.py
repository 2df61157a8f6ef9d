"""Reading a cascade file, in either layout, into plain checked values."""

import math
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from brfkit.datasets.documents import read_xml
from brfkit.plugin import MAX_TESTS, DataError, ModelError

_LARGEST_WINDOW = 256


class Rectangle(NamedTuple):
    x: int
    y: int
    width: int
    height: int
    weight: int = 1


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


def read_cascade(path: Path) -> CascadeFile:
    try:
        root = read_xml(path)
    except DataError as error:
        raise ModelError(str(error)) from None
    try:
        _require(root.tag == "opencv_storage" and len(root) > 0, "it has no <opencv_storage>")
        cascade = _old_layout(root[0]) if root[0].find("size") is not None else _new_layout(root[0])
        _check(cascade)
    except ValueError as error:
        raise ModelError(f"{path} is not an OpenCV cascade that can be run: {error}.") from None
    return cascade


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _child(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    if found is None:
        raise ValueError(f"<{tag}> is missing")
    return found


def _numbers(element: Element, count: int | None = None) -> list[float]:
    values = [float(word) for word in (element.text or "").split()]
    _require(count in (None, len(values)), f"<{element.tag}> should hold {count} numbers")
    _require(all(abs(value) < 1e30 for value in values), f"<{element.tag}> is not finite")
    return values


def _number(parent: Element, tag: str) -> float:
    return _numbers(_child(parent, tag), 1)[0]


def _whole(values: list[float]) -> list[int]:
    _require(
        all(value == math.floor(value) for value in values), f"{values} should be whole numbers"
    )
    return [int(value) for value in values]


def _haar_pattern(element: Element) -> Pattern:
    rectangles = [Rectangle(*_whole(_numbers(entry, 5))) for entry in _child(element, "rects")]
    _require(1 <= len(rectangles) <= 3, "a feature has 1 to 3 rectangles")
    return Pattern(rectangles, element.findtext("tilted", "0").strip() != "0")


def _lbp_pattern(element: Element) -> Pattern:
    return Pattern([Rectangle(*_whole(_numbers(_child(element, "rect"), 4)))])


def _new_layout(top: Element) -> CascadeFile:
    kind = top.findtext("featuretype", "").strip().upper()
    _require(kind in ("HAAR", "LBP"), f"its featureType is {kind or 'missing'}, not HAAR or LBP")
    is_lbp = kind == "LBP"
    patterns = list(map(_lbp_pattern if is_lbp else _haar_pattern, _child(top, "features")))
    step = 11 if is_lbp else 4

    def tree(element: Element) -> Tree:
        values, nodes = _numbers(_child(element, "internalnodes")), []
        _require(len(values) % step == 0, f"<internalNodes> should hold {step} numbers a node")
        for start in range(0, len(values), step):
            left, right, index = _whole(values[start : start + 3])
            _require(0 <= index < len(patterns), f"there is no feature {index}")
            nodes.append(TreeNode(left, right, patterns[index], values[start + 3 : start + step]))
        return Tree(nodes, _numbers(_child(element, "leafvalues")))

    stages = [
        Stage(_number(stage, "stagethreshold"), list(map(tree, _child(stage, "weakclassifiers"))))
        for stage in _child(top, "stages")
    ]
    height, width = _whole([_number(top, "height"), _number(top, "width")])
    return CascadeFile(height, width, is_lbp, stages)


def _old_layout(top: Element) -> CascadeFile:
    def tree(element: Element) -> Tree:
        leaves: list[float] = []

        def branch(node: Element, side: str) -> int:
            if node.find(f"{side}_val") is None:
                return _whole([_number(node, f"{side}_node")])[0]
            leaves.append(_number(node, f"{side}_val"))
            return 1 - len(leaves)

        nodes = [
            TreeNode(
                branch(node, "left"),
                branch(node, "right"),
                _haar_pattern(_child(node, "feature")),
                [_number(node, "threshold")],
            )
            for node in element
        ]
        return Tree(nodes, leaves)

    stages = [
        Stage(_number(stage, "stage_threshold"), list(map(tree, _child(stage, "trees"))))
        for stage in _child(top, "stages")
    ]
    width, height = _whole(_numbers(_child(top, "size"), 2))
    return CascadeFile(height, width, False, stages)


def _check(cascade: CascadeFile) -> None:
    sides = cascade.height, cascade.width
    _require(
        3 <= min(sides) <= max(sides) <= _LARGEST_WINDOW,
        f"its window is not 3 to {_LARGEST_WINDOW} px",
    )
    _require(cascade.stages and all(stage.trees for stage in cascade.stages), "a stage is empty")
    most_nodes = 1 if cascade.is_lbp else MAX_TESTS
    for tree in (tree for stage in cascade.stages for tree in stage.trees):
        _require(1 <= len(tree.nodes) <= most_nodes, f"a tree should have 1 to {most_nodes} nodes")
        _require(len(tree.leaves) == len(tree.nodes) + 1, "a tree needs a leaf more than its nodes")
        for number, node in enumerate(tree.nodes):
            for child in node.left, node.right:
                is_leaf, is_later = -len(tree.leaves) < child <= 0, number < child < len(tree.nodes)
                _require(is_leaf or is_later, f"a node's child {child} is no leaf or later node")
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
    _require(inside, f"the rectangle {x} {y} {width} {height} leaves the window")
    _require(abs(weight) <= 1000, f"the weight {weight} is too large")
