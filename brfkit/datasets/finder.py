"""Finding the image that a label file names, after it has been moved or renamed."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePath

from brfkit.datasets.layout import existing_path, is_image_name, written_path
from brfkit.datasets.names import folded_name, may_be_uploaded, name_before_upload
from brfkit.datasets.splits import is_named_for, usual_splits_in
from brfkit.errors import DataError
from brfkit.media.images import list_images

type Tail = tuple[str, ...]
"""The last parts of a path, by which images are looked up."""
# Markers that start a tail, and that no folder can be called.
_WHOLE_PATH = "/"
_NAME_BEFORE_UPLOAD = "//"


class ImageFinder:
    """Looks in `folders`, in order.

    `exactly` takes a name as a path. `loosely` takes the one image in or below the folders whose
    path ends most like the name, whatever its letter case or extension, or of which the name is
    an uploaded copy. Splits reuse file names, so it never takes an image of another split.

    source: the label file or folder. siblings: the label files of the other splits.
    """

    def __init__(self, source: Path, folders: Sequence[Path], siblings: Sequence[Path]) -> None:
        self._folders, self._siblings = folders, siblings
        self._home, self._stem = (source, "") if source.is_dir() else (source.parent, source.stem)
        self._indexes: dict[Path, dict[Tail, list[Path]]] = {}

    def exactly(self, name: str) -> Path | None:
        paths = (existing_path(folder, written_path(name)) for folder in self._folders)
        return next((path for path in paths if path and path.is_file()), None)

    def loosely(self, name: str) -> Path | None:
        written = written_path(name)
        for folder in self._folders:
            index = self._index(folder)
            matches = (
                [path for path in index[tail] if not self._of_another_split(path, folder, written)]
                for tail in _tails(written, uploaded=may_be_uploaded(written.name))
                if tail in index
            )
            found: list[Path] = next(filter(None, matches), [])
            found = [
                path for path in found if folded_name(path.name) == folded_name(written.name)
            ] or found
            if len(found) > 1:
                raise DataError(f"The image {name!r} could be {found[0]} or {found[1]}.")
            if found:
                return found[0]
        return None

    def passed_over(self, name: str) -> Path | None:
        """For a name that was not found: a namesake, which must be in another split's folder."""
        tails = _tails(written_path(name))[-1:]
        matches = (self._index(folder).get(tail) for folder in self._folders for tail in tails)
        return next((found[0] for found in matches if found), None)

    def _of_another_split(self, path: Path, folder: Path, written: PurePath) -> bool:
        """Whether a folder between `folder` and the image `path` is named for another split.

        The labels' own split is told by the folders in the written path, or else by the name of
        the label file, or else by the name of its folder.
        """
        # The name of the labels' folder says nothing about the splits inside that folder.
        home = "" if path.is_relative_to(self._home) else self._home.name
        clues = [*reversed(written.parts[-3:-1]), self._stem, home]
        own: set[str] = next(filter(None, map(usual_splits_in, clues)), set())
        for name in path.relative_to(folder).parts[:-1]:
            if own and (splits := usual_splits_in(name)):
                if own.isdisjoint(splits):
                    return True
            elif any(is_named_for(file.stem, name) for file in self._siblings) and not any(
                is_named_for(clue, name) for clue in clues
            ):
                return True
        return False

    def _index(self, folder: Path) -> dict[Tail, list[Path]]:
        if folder not in self._indexes:
            index = self._indexes[folder] = defaultdict(list)
            for path in list_images(folder):
                for tail in _tails(path.relative_to(folder), uploaded=True):
                    index[tail].append(path)
        return self._indexes[folder]


def image_names(file: Path, written: str, path: str = "") -> list[str]:
    """What the image of a file for one image may be called, likeliest first.

    written: the image's name or path in the file.
    path: its path, where the format gives that as well.
    """
    name = written_path(written)
    if not name.stem or name.suffix.lower() == file.suffix.lower():
        return [file.stem]
    if folded_name(file.stem) not in (folded_name(name.stem), folded_name(name.name)):
        # The name inside goes stale when files are renamed, and may then be another file's image.
        taken = existing_path(file.parent, written_path(name.stem + file.suffix))
        return [file.stem] if taken else [file.stem, written]
    route = written_path(path or written)
    found = existing_path(file.parent, route) if route.name == name.name else None
    if found is None or existing_path(file.parent, written_path(name.name)):
        return [name.name, written]
    # A relative path moves with the data set. An absolute one may lead to an older copy of it.
    return [name.name, str(found)] if route.is_absolute() else [str(found)]


def _tails(path: PurePath, uploaded: bool = False) -> list[Tail]:
    """The endings of a path without its extension, longest first; the whole path is marked."""
    stem = path.stem if is_image_name(path.name) else path.name
    parts = (_WHOLE_PATH, *map(folded_name, (*path.parts[-16:-1], stem)))
    tails = [parts[start:] for start in range(len(parts))]
    return [*tails, (_NAME_BEFORE_UPLOAD, name_before_upload(stem))] if uploaded else tails
