"""Opening models, and writing them in other runtimes' formats, by the file's suffix."""

import os
from pathlib import Path
from typing import cast

from brfkit.contracts import Exporter, Importer
from brfkit.errors import SpecError, suggest
from brfkit.files import write_atomically
from brfkit.registry import installed
from brfkit.runtime.detector import Detector
from brfkit.runtime.suffixes import names_by_suffix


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
