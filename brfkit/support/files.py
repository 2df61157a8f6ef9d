"""Reading and writing users' files."""

import os
import secrets
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from brfkit.errors import BrfkitError, DataError

MAX_FILE_BYTES = 2**30
"""The largest label, spec or model file."""

_unfinished: set[Path] = set()
_unfinished_lock = threading.Lock()


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DataError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
        return path.read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(
            f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8."
        ) from None


def files_below(folder: Path, wanted: Callable[[Path], bool]) -> list[Path]:
    """The wanted files in and below a folder, in a fixed order, leaving out hidden ones.

    Links to folders are followed, but no folder is entered twice, and none above this one.
    """
    found, roots, seen = [], [folder], set(folder.resolve().parents)
    # Links wait their turn, so that a folder which is also there itself keeps its own name.
    for root in roots:
        for parent, folders, names in os.walk(root):
            if (real := (here := Path(parent)).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if name[0] != ".")
            roots += [here / name for name in folders if (here / name).is_symlink()]
            found += [path for name in names if name[0] != "." and wanted(path := here / name)]
    return sorted(found, key=str)


def check_writable(path: Path) -> None:
    """Fail now, rather than after the work, if `replacing` could not write `path`."""
    try:
        _make_room(path)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise BrfkitError(f"Cannot write {path}: {error.strerror}.") from None


def _make_room(path: Path) -> None:
    if path.is_dir():
        raise BrfkitError(f"Cannot write {path}: it is a folder. Give a file name.")
    path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write. Whatever happens, `path` holds either all of it or what it held before."""
    part = path.parent / f".{secrets.token_hex(8)}.part"
    try:
        _make_room(path)
        with _unfinished_lock:
            _unfinished.add(part)
            file = part.open("xb")
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    except BrokenPipeError:
        # This is about a pipe that the caller also writes to, such as stdout.
        raise
    except OSError as error:
        raise BrfkitError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            part.unlink()
        _unfinished.discard(part)


def abandon_writing() -> None:
    """Remove every half-written file and let no thread start another. Only exiting may follow."""
    _unfinished_lock.acquire(timeout=0.2)
    for part in list(_unfinished):
        with suppress(OSError):
            part.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
