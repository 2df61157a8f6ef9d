"""Reading a cascade, in either of OpenCV's layouts, into checked values."""

import math
import re
from pathlib import Path
from typing import Any

from brfkit.opencv.cascade_file import (
    CascadeFile,
    Pattern,
    Rectangle,
    Stage,
    Tree,
    TreeNode,
    check,
    require,
)
from brfkit.opencv.storage import first_node, unpacked_start
from brfkit.plugin import DataError, ModelError, read_bytes

_LARGEST = 1e30
"""Greater numbers, such as a threshold of -.Inf, decide the same as this one."""
_STAGE_KEYS, _SNIFFED_BYTES = re.compile(rb"stageType|stage_threshold"), 2**16


class NoCascadeError(ModelError):
    """The file cannot be opened, or holds something else. OpenCV's classifier then stays empty."""


def holds_a_cascade(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(
                _STAGE_KEYS.search(unpacked_start(file.read(_SNIFFED_BYTES), _SNIFFED_BYTES))
            )
    except OSError, ValueError:
        return False


def read_node(path: Path) -> Any:
    """The part of the file that should be a cascade."""
    try:
        content = read_bytes(path)
    except DataError as error:
        raise NoCascadeError(str(error)) from None
    return first_node(content, path)


def read_cascade(path: Path) -> CascadeFile:
    return cascade_of(read_node(path), str(path))


def is_old_layout(top: Any) -> bool:
    return isinstance(top, dict) and "size" in top and "featuretype" not in top


def cascade_of(top: Any, source: str) -> CascadeFile:
    """From a node of the storage. `source` names it in errors."""
    failure = f"{source} is not an OpenCV cascade that can be run"
    try:
        cascade = _old_layout(top) if is_old_layout(top) else _new_layout(top)
        check(cascade)
    except LookupError as error:
        raise NoCascadeError(f"{failure}: {error}.") from None
    except ValueError as error:
        raise ModelError(f"{failure}: {error}.") from None
    return cascade


def _child(parent: Any, key: str) -> Any:
    if not isinstance(parent, dict) or key.lower() not in parent:
        raise LookupError(f"<{key}> is missing")
    return parent[key.lower()]


def _children(parent: Any, key: str) -> list[Any]:
    value = _child(parent, key)
    if isinstance(value, str):
        raise LookupError(f"<{key}> holds no list")
    return list(value.values() if isinstance(value, dict) else value)


def _numbers(value: Any, key: str, count: int | None = None) -> list[float]:
    words = value.split() if isinstance(value, str) else value
    require(all(isinstance(word, str) for word in words), f"<{key}> should hold only numbers")
    require(count in (None, len(words)), f"<{key}> should hold {count} numbers")
    values = [
        float(int(word, 16) % 2**32)
        if word.startswith("0x")
        else float(word.replace(".inf", "inf"))
        for word in map(str.lower, words)
    ]
    require(not any(map(math.isnan, values)), f"<{key}> holds something that is not a number")
    return [min(max(value, -_LARGEST), _LARGEST) for value in values]


def _field(parent: Any, key: str, count: int | None = None) -> list[float]:
    return _numbers(_child(parent, key), key, count)


def _number(parent: Any, key: str) -> float:
    return _field(parent, key, 1)[0]


def _haar_pattern(feature: Any) -> Pattern:
    entries = [_numbers(entry, "rects", 5) for entry in _children(feature, "rects")]
    require(1 <= len(entries) <= 3, "a feature has 1 to 3 rectangles")
    rectangles = [
        Rectangle(round(x), round(y), round(width), round(height), weight)
        for x, y, width, height, weight in entries
    ]
    return Pattern(rectangles, bool(feature.get("tilted") and round(_number(feature, "tilted"))))


def _lbp_pattern(feature: Any) -> Pattern:
    return Pattern([Rectangle(*map(round, _field(feature, "rect", 4)))])


def _new_layout(top: Any) -> CascadeFile:
    kind = str(_child(top, "featureType")).upper()
    require(kind != "HOG", "its featureType is HOG, which OpenCV has not run since version 3")
    if kind not in ("HAAR", "LBP"):
        raise LookupError(f"its featureType is {kind[:40]!r}, not HAAR or LBP")
    is_lbp = kind == "LBP"
    patterns = list(map(_lbp_pattern if is_lbp else _haar_pattern, _children(top, "features")))
    step = 11 if is_lbp else 4

    def tree(entry: Any) -> Tree:
        values, nodes = _field(entry, "internalNodes"), []
        require(len(values) % step == 0, f"<internalNodes> should hold {step} numbers a node")
        for start in range(0, len(values), step):
            left, right, index = map(round, values[start : start + 3])
            require(0 <= index < len(patterns), f"there is no feature {index}")
            nodes.append(TreeNode(left, right, patterns[index], values[start + 3 : start + step]))
        return Tree(nodes, _field(entry, "leafValues"))

    stages = [
        Stage(_number(own, "stageThreshold"), list(map(tree, _children(own, "weakClassifiers"))))
        for own in _children(top, "stages")
    ]
    trees = [tree for stage in stages for tree in stage.trees]
    if all(len(tree.nodes) == 1 for tree in trees):
        # OpenCV then takes the leaves in order, whatever the nodes say.
        for stump in trees:
            stump.nodes[0] = stump.nodes[0]._replace(left=0, right=-1)
    return CascadeFile(round(_number(top, "height")), round(_number(top, "width")), is_lbp, stages)


def _old_layout(top: Any) -> CascadeFile:
    stages = [
        Stage(_number(stage, "stage_threshold"), list(map(_old_tree, _children(stage, "trees"))))
        for stage in _children(top, "stages")
    ]
    width, height = map(round, _field(top, "size", 2))
    return CascadeFile(height, width, False, stages)


def _old_tree(entries: Any) -> Tree:
    nodes, leaves = [], []
    for entry in entries:
        pattern, children = _haar_pattern(_child(entry, "feature")), []
        for side in "left", "right":
            if f"{side}_val" in entry:
                leaves.append(_number(entry, f"{side}_val"))
                children.append(1 - len(leaves))
            else:
                children.append(round(_number(entry, f"{side}_node")))
        nodes.append(TreeNode(children[0], children[1], pattern, [_number(entry, "threshold")]))
    return Tree(nodes, leaves)
