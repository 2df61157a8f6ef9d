"""OpenCV's FileStorage, in XML, YAML or JSON and perhaps gzipped, as dicts, lists and text.

OpenCV has parsers of its own, which go by the content and not by the suffix, and accept what the
standards do not. Such things are mended here before a standard parser sees them.
"""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import yaml

from brfkit.plugin import DataError, ModelError, parse_xml

_MOST_BYTES, _DEEPEST = 64 * 2**20, 32
"""The largest stock cascade has 3 MB, and the old layout is nested 10 deep."""
_GZIP_SIGNATURE = b"\x1f\x8b"
_XML_ASIDES = re.compile(r"<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)", re.DOTALL)
_JSON_COMMENTS = re.compile(r'("(?:[^"\\\n]|\\.)*"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_YAML_DIRECTIVES = re.compile(r"^%.*", re.MULTILINE)
_KEY_WITHOUT_SPACE = re.compile(r"(?<=\w):(?=\S)")
_YAML_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def unpacked_start(content: bytes, count: int) -> bytes:
    """The first `count` bytes, after undoing gzip. Raises ValueError if that is damaged."""
    if not content.startswith(_GZIP_SIGNATURE):
        return content[:count]
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(content)).read(count)
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"its compression is damaged ({error})") from None


def first_node(content: bytes, path: Path) -> Any:
    """The first value at the top of the file `path`, or None. Keys are in lower case."""
    try:
        content = unpacked_start(content, _MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise ValueError(f"it is longer than the limit of {_MOST_BYTES >> 20} MB")
        # Whatever encoding the file names, only its ASCII has a meaning.
        text = content.partition(b"\0")[0].decode("ascii", "ignore").lstrip()
        top = _read_xml(text, path) if text.startswith("<") else _read_yaml_or_json(text)
    except DataError as error:
        raise ModelError(str(error)) from None
    except (ValueError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise ModelError(f"{path} is not an OpenCV cascade that can be read: {cause}.") from None
    return next(iter(top.values()), None) if isinstance(top, dict) else None


def from_file_node(node: Any) -> Any:
    """A cv2.FileNode in the form that `first_node` gives."""
    if node.isMap():
        return {key.lower(): from_file_node(node.getNode(key)) for key in node.keys()}  # noqa: SIM118
    if node.isSeq():
        return [from_file_node(node.at(index)) for index in range(node.size())]
    return repr(node.real()) if node.isInt() or node.isReal() else node.string()


def _read_xml(text: str, path: Path) -> Any:
    # Comments may hold "--". Their line breaks stay, so that errors name the right line.
    text = _XML_ASIDES.sub(lambda aside: " " + "\n" * aside[0].count("\n"), text)
    root = parse_xml("".join(text.partition("</opencv_storage>")[:2]).encode(), path)
    if root.tag != "opencv_storage":
        raise ValueError(f"it starts with <{root.tag}>, not <opencv_storage>")
    return _xml_value(root, 0)


def _xml_value(element: Element, depth: int) -> Any:
    _check_depth(depth)
    if not len(element):
        return (element.text or "").strip().strip('"')
    values = [_xml_value(child, depth + 1) for child in element]
    if element[0].tag == "_":
        return values
    return {child.tag: value for child, value in zip(element, values, strict=True)}


def _read_yaml_or_json(text: str) -> Any:
    """JSON is read as YAML, which includes it and also allows numbers such as `1.`."""
    if text.startswith("{"):
        text = _JSON_COMMENTS.sub(lambda found: found[1] or " ", text)
    elif text.startswith("%YAML"):
        text = _KEY_WITHOUT_SPACE.sub(": ", _YAML_DIRECTIVES.sub("", text))
    else:
        raise ValueError("it is not XML, YAML or JSON")
    # Going by events puts a limit on depth, which the fast parser's own loader lacks.
    events = islice(yaml.parse(text, _YAML_LOADER), 2, None)
    return next(_yaml_values(events, 0), None)


def _yaml_values(events: Iterator[yaml.Event], depth: int) -> Iterator[Any]:
    """The values up to the end of the current list, mapping or document."""
    _check_depth(depth)
    for event in events:
        if isinstance(event, yaml.ScalarEvent):
            yield event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            yield list(_yaml_values(events, depth + 1))
        elif isinstance(event, yaml.MappingStartEvent):
            inner = list(_yaml_values(events, depth + 1))
            yield {str(key).lower(): own for key, own in zip(inner[::2], inner[1::2], strict=True)}
        elif isinstance(event, yaml.AliasEvent):
            raise ValueError("it has a YAML alias")
        else:
            return


def _check_depth(depth: int) -> None:
    if depth > _DEEPEST:
        raise ValueError(f"it is nested more than {_DEEPEST} deep")
