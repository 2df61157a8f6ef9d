"""The ways in which file systems and labelling tools change a file's name."""

import re
import unicodedata
from urllib.parse import unquote

_UPLOAD_PREFIXES = re.compile(r"^([0-9a-f]{8}(-|__))+")


def folded_name(name: str) -> str:
    """A name without the differences of letter case and of Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold()


def name_before_upload(name: str) -> str:
    """What a file's name has in common with the name that a web tool gave its copy.

    Label Studio puts a hash in front, escapes the name as in an address, makes spaces into
    underscores, and drops other punctuation.
    """
    plain = _UPLOAD_PREFIXES.sub("", folded_name(unquote(name)))
    return re.sub(r"[^-\w.]", "", plain.replace(" ", "_"))


def may_be_uploaded(name: str) -> bool:
    return "%" in name or bool(_UPLOAD_PREFIXES.match(name))
