"""Keeping kernels' machine code on disk.

numba's own cache breaks for good if a file is cut off, mixes code up when two processes compile at
once, and does not notice changes to the other files whose code a kernel takes in. Here each
compiled form has one file, which is used only if it is whole and its sources are unchanged.
"""

import hashlib
import inspect
import pickle
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import config
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_DIGEST_BYTES = 32


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Raises RuntimeError if no cache folder is writable."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first import all that it can compile, which takes a third of a second.
        rtsys.initialize(context)
        with suppress(OSError):
            content = self._file_of(signature, context.codegen()).read_bytes()
            digest, code = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
            if digest == self._digest(signature, code):
                return self._impl.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if all(map(_can_be_imported, _classes_in(signature))) and self._impl.check_cachable(result):
            code = self._cache_file._dump(self._impl.reduce(result))
            with suppress(OSError):
                self._impl.locator.ensure_cache_path()
                path = str(self._file_of(signature, result.codegen))
                with self._cache_file._open_for_write(path) as file:
                    file.write(self._digest(signature, code) + code)

    def _file_of(self, signature: Any, codegen: Any) -> Path:
        key = self._index_key(signature, codegen), _classes_in(signature), config.BOUNDSCHECK
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return Path(self._cache_path, f"{self._impl.filename_base}.{name}.nbc")

    def _digest(self, signature: Any, code: bytes) -> bytes:
        methods = [method for cls in _classes_in(signature) for method in vars(cls).values()]
        sources = repr([numba.__version__, sorted(_sources([self._py_func, *methods]))])
        return hashlib.sha256(sources.encode() + code).digest()


def _classes_in(signature: Any) -> list[type]:
    """The classes of the named tuples among the arguments. Kernels may call their methods."""
    return [kind.instance_class for kind in signature if hasattr(kind, "instance_class")]


def _can_be_imported(cls: type) -> bool:
    return cls.__module__ != "__main__" and "<locals>" not in cls.__qualname__


def _sources(roots: Iterable[Any]) -> set[str]:
    """Digests of the files of these functions and all that they call, and their constants."""
    found = {_file_digest(str(file)) for file in Path(__file__).parent.glob("*.py")}
    waiting, seen = list(roots), set()
    while waiting:
        function = waiting.pop()
        function = getattr(function, "py_func", function)
        if inspect.isfunction(function) and function not in seen:
            seen.add(function)
            found.add(_file_digest(function.__code__.co_filename))
            for name in function.__code__.co_names:
                waiting.append(value := function.__globals__.get(name))
                if isinstance(value, int | float | tuple | np.dtype):
                    found.add(f"{name} = {value!r}")
    return found


@cache
def _file_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if Path(path).is_file() else ""
