"""Telling what a file is from its first bytes, without parsing it and without ever failing."""

import re
from itertools import islice
from pathlib import Path

from brfkit.plugin import is_image_name, split_lines

_HEAD_BYTES = 2**16
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19]")
_EXTENSION = re.compile(r'(\.\w+)"?\s')
_BEFORE_JSON = re.compile(r"\A(\s*(```|//)[^\r\n]*)*\s*")
_XML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_XML_TAG = re.compile(r"<(?:[\w.-]+:)?([A-Za-z_][\w.-]*)")


def head(file: Path) -> str:
    """The start of a text file, or nothing for a binary or unreadable one.

    Bytes that are not UTF-8 are dropped, and so are the zeros of UTF-16. A file in the wrong
    encoding is thus still recognised, and reading it then says what is wrong.
    """
    try:
        with file.open("rb") as stream:
            start = stream.read(_HEAD_BYTES)
    except OSError:
        return ""
    is_binary = _CONTROL.search(start[:512])
    return "" if is_binary else start.decode("utf-8-sig", "ignore").replace("\0", "")


def head_lines(file: Path) -> list[str]:
    """The lines of the head that are neither blank nor a # comment."""
    return [line for line in split_lines(head(file)) if line.strip()[:1] not in ("", "#")]


def json_head(file: Path, bracket: str) -> str:
    """The head of a JSON file that opens with `bracket`, and nothing for any other file.

    A code fence or a comment on top does not hide the format, so that reading can report it.
    """
    start = _BEFORE_JSON.sub("", head(file))
    return start if start.startswith(bracket) else ""


def xml_tags(file: Path) -> list[str]:
    """The first two opening tags, in lower case: the root and its first child."""
    tags = _XML_TAG.finditer(_XML_COMMENT.sub("", head(file)))
    return [tag[1].lower() for tag in islice(tags, 2)]


def end_of_image_path(line: str) -> re.Match[str] | None:
    """In a line that starts with an image's path, which may hold spaces: the extension's place."""
    return next((end for end in _EXTENSION.finditer(line) if is_image_name(f"_{end[1]}")), None)
