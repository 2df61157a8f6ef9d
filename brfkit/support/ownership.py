"""Telling brfkit's own outputs from every other file, so that only they are ever replaced."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

import attrs

from brfkit.errors import BrfkitError
from brfkit.support.files import check_writable, read_bytes, write_atomically

_HEAD_BYTES, _TAIL_BYTES = 2**22, 2**10
_LEDGER = ".brfkit-written.json"


@attrs.frozen
class OutputKind:
    """A kind of file that brfkit writes.

    recognises: whether content is of this kind and from brfkit. Of a file over 4 MiB it is given
        only that much, and the last KiB.

    A file whose content does not show where it came from is known instead by its digest, which
    `write` keeps in a hidden ledger beside it.
    """

    name: str
    recognises: Callable[[bytes], object] = lambda content: False

    @classmethod
    def starting(cls, name: str, pattern: bytes) -> OutputKind:
        """The kind whose content starts with a match of this regular expression."""
        return cls(name, re.compile(pattern, re.DOTALL).match)

    def owns(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, len(head)))
            if self.recognises(head + file.read()):
                return True
        known = _ledger(path.parent).get(path.name)
        return isinstance(known, list) and self._digest(read_bytes(path)) in known

    def check_free(self, path: Path) -> None:
        """Raise unless writing `path` would lose nothing but an earlier output of this kind."""
        if path.is_dir():
            check_writable(path)
        is_empty = path.is_file() and not path.stat().st_size
        if path.exists() and not is_empty and not self.owns(path):
            raise BrfkitError(
                f"{path} exists, and brfkit does not know it as its own {self.name}. Write "
                "somewhere else, or remove it if it is not needed."
            )

    def write(self, files: Mapping[Path, bytes]) -> None:
        """Write files that belong together. The caller has checked that they are free."""
        for path, content in files.items():
            if not self.recognises(content):
                # The earlier digest stays, so that being stopped in between disowns no file.
                earlier = [self._digest(read_bytes(path))] if self.owns(path) else []
                entries = _ledger(path.parent) | {path.name: [*earlier, self._digest(content)]}
                write_atomically(path.parent / _LEDGER, json.dumps(entries).encode())
            write_atomically(path, content)

    def _digest(self, content: bytes) -> str:
        return hashlib.sha256(self.name.encode() + content).hexdigest()


def _ledger(folder: Path) -> dict[str, object]:
    try:
        return dict(json.loads(read_bytes(folder / _LEDGER)))
    except ValueError, TypeError:
        return {}
