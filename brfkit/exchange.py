"""Opening models, and writing them in other runtimes' formats, by the file's suffix."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import cast

import attrs

from brfkit.errors import ModelError, SpecError, suggest
from brfkit.parts.part import FileFormat
from brfkit.parts.registry import installed
from brfkit.parts.suffixes import format_for, suffixes_of
from brfkit.runtime.detector import Detector
from brfkit.support.files import check_writable
from brfkit.support.ownership import OutputKind


@attrs.frozen
class ExportRequest:
    """path: the file that the user named. target: the platform to build for, if one was named."""

    path: Path
    min_size: float | None = None
    max_size: float | None = None
    target: str | None = None


@attrs.frozen
class Exported:
    """content: of the named file. note: what the user should know, such as how it was checked.

    companions: the content of files that go beside it under the same stem, by suffix.
    """

    content: bytes
    note: str = ""
    companions: dict[str, bytes] = attrs.Factory(dict)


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

    def export_files(self, detector: Detector, request: ExportRequest) -> Exported:
        """`export` and `check`. Override it for companion files, `other_suffixes` or targets."""
        if request.target is not None:
            raise SpecError(f"target: the {self.name} format is the same everywhere. Leave it out.")
        sizes = request.min_size, request.max_size
        content = self.export(detector, *sizes)
        return Exported(content, self.check(content, detector, *sizes))

    def recognises(self, content: bytes) -> bool:
        """Whether this exporter wrote a file or companion, which may then be replaced.

        `content` is the first 4 MiB and the last KiB. Files that an exporter does not recognise
        are known again by their digest, which is kept in a hidden file beside them.
        """
        return False


class Importer(FileFormat, ABC):
    """Opens another library's models, from files that end in `suffix`."""

    kind = "importer"

    @abstractmethod
    def load(self, path: Path) -> Detector:
        """Raises ModelError for a file that it cannot use."""

    def recognises(self, path: Path) -> bool:
        """Whether this can load a file that has another suffix and is not a brfkit model."""
        return False


def load(path: str | os.PathLike[str]) -> Detector:
    """Open a saved model or an OpenCV cascade. Nothing in it is run, and all of it is checked."""
    path = Path(path)
    if importer := format_for(Importer, path):
        return importer.load(path)
    try:
        return Detector.read(path)
    except ModelError:
        for entry in installed().of_kind(Importer) if path.is_file() else []:
            if (importer := cast(Importer, entry.part())).recognises(path):
                return importer.load(path)
        raise


def export(
    detector: Detector,
    path: str | os.PathLike[str],
    min_size: float | None = None,
    max_size: float | None = None,
    *,
    target: str | None = None,
    overwrite: bool = True,
) -> str:
    """Write the format that the file's suffix names, and return the exporter's note on it.

    min_size, max_size: the range of object sizes, which the file then keeps.
    target: the platform to build for, in a format that has several.
    overwrite: whether `path` may be a file that this exporter did not write. A companion, such as
        a library's header, never may.
    """
    path = Path(path)
    if (exporter := format_for(Exporter, path)) is None:
        hint = suggest(path.suffix, suffixes_of(Exporter))
        raise SpecError(f"{path}: no exporter writes {path.suffix!r}. {hint}")
    kind = OutputKind(f"{exporter.name} export", exporter.recognises)
    detector.check_sizes(min_size, max_size)
    check_writable(path)
    exported = exporter.export_files(detector, ExportRequest(path, min_size, max_size, target))
    files = {path.with_suffix(suffix): content for suffix, content in exported.companions.items()}
    files[path] = exported.content
    for file, content in files.items():
        if not (overwrite and file == path) and not _holds(file, content):
            kind.check_free(file)
    kind.write(files)
    return exported.note


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
