"""Writing a Haar cascade in OpenCV's present layout."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from brfkit.opencv.cascade_file import CascadeFile, Pattern, Tree


def cascade_xml(file: CascadeFile) -> bytes:
    storage = Element("opencv_storage")
    top = SubElement(storage, "cascade", type_id="opencv-cascade-classifier")
    _add(top, stageType="BOOST", featureType="HAAR", height=file.height, width=file.width)
    _add(SubElement(top, "stageParams"), maxWeakCount=max(len(own.trees) for own in file.stages))
    _add(SubElement(top, "featureParams"), maxCatCount=0)
    _add(top, stageNum=len(file.stages))
    stages, features = SubElement(top, "stages"), SubElement(top, "features")
    for stage in file.stages:
        entry = SubElement(stages, "_")
        _add(entry, maxWeakCount=len(stage.trees), stageThreshold=_real(stage.threshold))
        classifiers = SubElement(entry, "weakClassifiers")
        for tree in stage.trees:
            _add_tree(classifiers, features, tree)
    indent(storage)
    return b'<?xml version="1.0"?>\n' + bytes(tostring(storage)) + b"\n"


def _add_tree(classifiers: Element, features: Element, tree: Tree) -> None:
    nodes = []
    for node in tree.nodes:
        nodes.append(f"{node.left} {node.right} {len(features)} {_real(node.rule[0])}")
        _add_feature(SubElement(features, "_"), node.pattern)
    leaves = " ".join(map(_real, tree.leaves))
    _add(SubElement(classifiers, "_"), internalNodes=" ".join(nodes), leafValues=leaves)


def _add_feature(feature: Element, pattern: Pattern) -> None:
    rectangles = SubElement(feature, "rects")
    for x, y, width, height, weight in pattern.rectangles:
        # OpenMV's converter expects a whole weight to end in a point.
        written = f"{int(weight)}." if weight == int(weight) else _real(weight)
        _add(rectangles, _=f"{x} {y} {width} {height} {written}")
    if pattern.tilted:
        _add(feature, tilted=1)


def _add(parent: Element, **fields: object) -> None:
    for tag, value in fields.items():
        SubElement(parent, tag).text = str(value)


def _real(value: float) -> str:
    return f"{value:.8e}"
