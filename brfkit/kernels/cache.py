"""numba's cache of machine code, made safe for processes that compile at the same time."""

import hashlib
from pathlib import Path
from typing import Any

from numba.core import config
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_SHARED_SOURCES = [file.stat().st_mtime for file in sorted(Path(__file__).parent.glob("*.py"))]
"""Kernels inline code from this folder, and numba watches only a kernel's own file."""


class _FilesNamedByKey(IndexDataCacheFile):  # type: ignore[misc]
    # numba numbers its files in order of arrival. Two processes that compile one kernel for
    # different types then both write number 1, and the index points to the wrong code for good.
    def save(self, key: Any, data: Any) -> None:
        name = self._data_name(int(hashlib.sha256(repr(key).encode()).hexdigest()[:15], 16))
        self._save_data(name, data)
        self._save_index(self._load_index() | {key: name})


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Raises RuntimeError if no cache folder is writable."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp(), _SHARED_SOURCES, config.BOUNDSCHECK
        self._cache_file = _FilesNamedByKey(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it can compile, which takes a third of a second.
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)
