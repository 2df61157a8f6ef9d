"""Label files as lines, JSON and YAML values and XML trees, with errors that name the file."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import yaml
from defusedxml import DefusedXmlException, ElementTree

from brfkit.errors import DataError
from brfkit.support.files import read_bytes, read_text

MAX_YAML_CHARACTERS = 2**20


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them; `str.splitlines` also breaks at other characters."""
    return re.split(r"\r\n|\r|\n", text)


def read_lines(path: Path) -> list[tuple[str, str]]:
    """The place and stripped text of each line that is neither blank nor a # comment."""
    lines = enumerate(map(str.strip, split_lines(read_text(path))), 1)
    return [(f"{path}:{index}", line) for index, line in lines if line and line[0] != "#"]


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not valid JSON: {error}.") from None


def read_yaml(path: Path) -> Any:
    """Lists, mappings and text: `no` and `01` stay as written, and aliases are never copied."""
    text = read_text(path)
    if len(text) > MAX_YAML_CHARACTERS:
        raise DataError(f"{path} is longer than the limit of {MAX_YAML_CHARACTERS:,} characters.")
    try:
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}" if mark else path
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise DataError(f"{place} is not valid YAML: {cause}.") from None


def read_xml(path: Path) -> Element:
    """The root element, with tags and attribute names in lower case and without namespaces."""
    return parse_xml(read_bytes(path), path)


def parse_xml(content: bytes, path: Path) -> Element:
    """As `read_xml`, for a reader that must first mend what a tool wrote in the file `path`."""
    try:
        root: Element = ElementTree.fromstring(content.lstrip())
    except DefusedXmlException:
        raise DataError(f"{path} declares XML entities, which are refused. Remove them.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise DataError(f"{path} is not valid XML: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
        element.attrib = {name.lower(): value for name, value in element.attrib.items()}
    return root


@contextmanager
def expecting(shape: str, place: object) -> Iterator[None]:
    """Report a missing key, or a JSON value of the wrong type, as a fault at `place`."""
    try:
        yield
    except KeyError as error:
        raise DataError(f"{place} lacks {error}. It should be {shape}.") from None
    except TypeError, AttributeError, IndexError, RecursionError:
        raise DataError(f"{place} should be {shape}.") from None
