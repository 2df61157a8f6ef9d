"""Label files as JSON values and XML trees, with errors that name the file."""

import json
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from brfkit.errors import DataError
from brfkit.files import read_bytes


def read_json(path: Path) -> Any:
    content = read_bytes(path)
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not valid JSON: {error}.") from None


def read_xml(path: Path) -> Element:
    """The root element, with tags and attribute names in lower case and without namespaces."""
    content = read_bytes(path)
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


def files_in(path: Path, *suffixes: str) -> list[Path]:
    """The visible files with these suffixes directly in a folder; or the file itself."""
    candidates = sorted(path.iterdir(), key=str) if path.is_dir() else [path]
    return [
        file
        for file in candidates
        if file.suffix.lower() in suffixes and not file.name.startswith(".") and file.is_file()
    ]


def child(folder: Path, *names: str) -> Path | None:
    """folder/name/name..., whatever the letter case, if it exists."""
    for name in names:
        entries = sorted(folder.iterdir()) if folder.is_dir() else []
        found = [entry for entry in entries if entry.name.casefold() == name.casefold()]
        if not found:
            return None
        folder = found[0]
    return folder
