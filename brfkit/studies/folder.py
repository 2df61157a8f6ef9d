"""A study's output folder: finished runs, and files that only a study may replace."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from brfkit.errors import BrfkitError
from brfkit.studies.keys import digest
from brfkit.support.files import check_writable, read_bytes, write_atomically

REPORT = "report.html"


class StudyFolder:
    """A ledger holds a digest of each file that a study wrote, to tell those from the user's."""

    def __init__(self, path: Path) -> None:
        self.path, self._ledger = path, path / "runs" / ".brfkit-ledger.json"
        check_writable(self._ledger)

    def result(self, key: str) -> Any:
        """None unless the run has finished, and its file is intact."""
        return _read_sealed(self._run_file(key))

    def keep(self, key: str, result: Any) -> None:
        _write_sealed(self._run_file(key), result)

    def check_free(self, names: Iterable[str]) -> None:
        written = self._written()
        for name in names:
            if (self.path / name).exists() and not self._is_among(name, written):
                raise BrfkitError(
                    f"{self.path / name} was not written by a study, or has been edited since. "
                    "Move it, or choose another --out."
                )

    def publish(self, files: Mapping[str, bytes]) -> None:
        """Write these, and remove what an earlier study wrote under other names."""
        self.check_free(files)
        former, new = self._written(), [[name, digest(content)] for name, content in files.items()]
        # The ledger lists the old and the new digests until all is written, so that after a crash
        # no file is mistaken for the user's.
        _write_sealed(self._ledger, former + new)
        for name, content in files.items():
            write_atomically(self.path / name, content)
        for path in self.path.glob("plots/*.svg"):
            name = path.relative_to(self.path).as_posix()
            if name not in files and self._is_among(name, former):
                path.unlink()
        _write_sealed(self._ledger, new)

    def _run_file(self, key: str) -> Path:
        return self.path / "runs" / f"{key}.json"

    def _written(self) -> list[list[str]]:
        return _read_sealed(self._ledger) or []

    def _is_among(self, name: str, written: list[list[str]]) -> bool:
        path = self.path / name
        return path.is_file() and [name, digest(read_bytes(path))] in written


def _write_sealed(path: Path, content: Any) -> None:
    sealed = {"digest": digest([path.name, content]), "content": content}
    write_atomically(path, json.dumps(sealed).encode())


def _read_sealed(path: Path) -> Any:
    try:
        sealed = json.loads(read_bytes(path))
        intact = sealed["digest"] == digest([path.name, sealed["content"]])
    except ValueError, LookupError, TypeError, RecursionError:
        return None
    return sealed["content"] if intact else None
