"""Finding the image that a label file names, after it has been moved or renamed."""

import unicodedata
from collections import defaultdict
from pathlib import Path, PurePath

from brfkit.datasets.layout import existing, written_path
from brfkit.errors import DataError
from brfkit.images import IMAGE_SUFFIXES, list_images

Tail = tuple[str, ...]
_TOP = "/"


def folded(name: str) -> str:
    """A name without the differences of letter case and of Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold()


class ImageFinder:
    """Looks in `folders`, in order.

    Failing that, a name matches the one image in or below them whose path ends most like it,
    whatever its case or extension.
    """

    def __init__(self, folders: tuple[Path, ...]) -> None:
        self._folders = folders
        self._indexes: dict[Path, dict[Tail, list[Path]]] = {}

    def exactly(self, name: str) -> Path | None:
        paths = (existing(folder, written_path(name)) for folder in self._folders)
        return next((path for path in paths if path and path.is_file()), None)

    def loosely(self, name: str) -> Path | None:
        written = written_path(name)
        for folder in self._folders:
            index = self._index(folder)
            found = next((index[tail] for tail in _tails(written) if tail in index), [])
            found = [path for path in found if folded(path.name) == folded(written.name)] or found
            if len(found) > 1:
                raise DataError(f"The image {name!r} could be {found[0]} or {found[1]}.")
            if found:
                return found[0]
        return None

    def _index(self, folder: Path) -> dict[Tail, list[Path]]:
        if folder not in self._indexes:
            index = self._indexes[folder] = defaultdict(list)
            for path in list_images(folder):
                for tail in _tails(path.relative_to(folder)):
                    index[tail].append(path)
        return self._indexes[folder]


def _tails(path: PurePath) -> list[Tail]:
    """The endings of a path without its extension, longest first; the whole path is marked."""
    stem = path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name
    parts = (_TOP, *map(folded, (*path.parts[-16:-1], stem)))
    return [parts[start:] for start in range(len(parts))]
