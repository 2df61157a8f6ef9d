"""Naming a run by everything that its result depends on."""

import hashlib
import json
import sys
import time
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import attrs

from brfkit.datasets.dataset import Dataset
from brfkit.errors import DataError
from brfkit.exchange import Importer, load
from brfkit.parts.hookspecs import PROJECT
from brfkit.parts.part import Part
from brfkit.parts.registry import installed
from brfkit.studies.runs import Run, Training
from brfkit.support.files import read_bytes
from brfkit.training.spec import load_spec
from brfkit.version import __version__

_RESULT_FORMAT = 1
_LIBRARIES = "numba", "numpy", "pillow"
_SETTLING_SECONDS = 2
"""File systems' clocks are coarse, so a file this new could change and keep its times."""

_digests: dict[tuple[Path, tuple[int, ...]], str] = {}


def digest(value: Any) -> str:
    """A hash of bytes, or of anything that JSON can hold."""
    content = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(content).hexdigest()


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


def versions() -> dict[str, str]:
    return {PROJECT: __version__, **library_versions()}


def _file_digest(path: Path) -> str:
    """A hash of a file's content. The file is read again only if it may have changed."""
    try:
        status = path.stat()
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    stamp = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    if (path, stamp) in _digests:
        return _digests[path, stamp]
    is_settled = time.time() - status.st_mtime > _SETTLING_SECONDS
    result = digest(read_bytes(path))
    if is_settled:
        _digests[path, stamp] = result
    return result


class Keys:
    """Computes the hash under which the result of each run is stored.

    It looks at each file once, so make a new one to see files that may have changed. Names and
    paths are not hashed, so renamed variants and moved data keep their results.
    """

    def __init__(self) -> None:
        self._file: Callable[[Any], str] = cache(lambda path: _file_digest(Path(path)))
        self._dataset = cache(self._read_dataset)

    def of(self, run: Run) -> str:
        model: list[Any]
        if isinstance(run.model, Training):
            tables = attrs.astuple(load_spec(run.model.spec), recurse=False)
            parts = [type(table) for table in tables if isinstance(table, Part)]
            model = [run.model.spec, run.model.seed, self._dataset(run.model.data)]
        else:
            parts = [type(view.frame.feature) for view in load(run.model).views]
            parts += [entry.part for entry in installed().of_kind(Importer)]
            model = [self._file(run.model)]
        tests = [[self._dataset(test.data), attrs.asdict(test.protocol)] for test in run.data.tests]
        return digest([_RESULT_FORMAT, versions(), self._plugins(parts), model, tests])

    def _read_dataset(self, data: Dataset) -> str:
        examples = [
            [
                self._file(example.image),
                example.boxes.tolist(),
                example.labels,
                example.ignored.tolist(),
                example.is_crop,
                example.partial,
                example.rejected.tolist(),
                [None if points is None else points.tolist() for points in example.outlines],
            ]
            for example in data
        ]
        return digest([data.labels, examples])

    def _plugins(self, parts: Iterable[type[Part]]) -> list[list[str]]:
        """A part's source file is hashed too, since its author may edit it and keep the version."""
        used, found = set(parts), []
        for entry in installed().entries:
            if entry.part in used and entry.provider != PROJECT:
                source = getattr(sys.modules.get(entry.part.__module__), "__file__", None)
                code = self._file(source) if source and Path(source).is_file() else ""
                found.append([entry.provider, entry.version, code])
        return sorted(found)
