"""Opening models, and writing them in other runtimes' formats, by the file's suffix."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import cast

from brfkit.errors import SpecError, suggest
from brfkit.parts.part import FileFormat
from brfkit.parts.registry import installed
from brfkit.parts.suffixes import names_by_suffix
from brfkit.runtime.detector import Detector
from brfkit.support.files import write_atomically


class Exporter(FileFormat, ABC):
    """Writes a detector in another runtime's format, for files that end in `suffix`."""

    kind = "exporter"

    @abstractmethod
    def export(self, detector: Detector, min_size: float | None, max_size: float | None) -> bytes:
        """The file's content. Raises ModelError for a model that the format cannot hold."""

    def check(
        self, content: bytes, detector: Detector, min_size: float | None, max_size: float | None
    ) -> str:
        """Try the content in its runtime and say how that went. Raises if it is wrong."""
        return ""


class Importer(FileFormat, ABC):
    """Opens another library's models, from files that end in `suffix`."""

    kind = "importer"

    @abstractmethod
    def load(self, path: Path) -> Detector:
        """Raises ModelError for a file that it cannot use."""


def load(path: str | os.PathLike[str]) -> Detector:
    """Open a saved model or an OpenCV cascade. Nothing in it is run, and all of it is checked."""
    path = Path(path)
    if name := names_by_suffix(Importer).get(path.suffix.lower()):
        return cast(Importer, installed().find(Importer, name).part()).load(path)
    return Detector.read(path)


def export(
    detector: Detector,
    path: str | os.PathLike[str],
    min_size: float | None = None,
    max_size: float | None = None,
) -> str:
    """Write the format that the file's suffix names, and return the exporter's note on it.

    min_size, max_size: the range of object sizes, which the file then keeps.
    """
    path, names = Path(path), names_by_suffix(Exporter)
    if path.suffix.lower() not in names:
        raise SpecError(
            f"{path}: no exporter writes {path.suffix!r}. {suggest(path.suffix, names)}"
        )
    exporter = cast(Exporter, installed().find(Exporter, names[path.suffix.lower()]).part())
    detector.check_sizes(min_size, max_size)
    content = exporter.export(detector, min_size, max_size)
    verdict = exporter.check(content, detector, min_size, max_size)
    write_atomically(path, content)
    return verdict
