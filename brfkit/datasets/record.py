"""What `save_labels` notes in a folder: which files it wrote there, and for which images."""

import hashlib
import json
import os
from pathlib import Path

import attrs

from brfkit.datasets.documents import expecting, read_json
from brfkit.datasets.layout import RECORD, relative_path
from brfkit.errors import DataError
from brfkit.support.files import read_bytes, write_atomically


@attrs.frozen
class Record:
    """The content of a folder's hidden record.

    digests: the SHA-256 of each file as it was written, by its path below `folder`.
    images: the image of each label file, by the file's path below `folder` less its suffix.
    """

    folder: Path
    digests: dict[str, str] = attrs.Factory(dict)
    images: dict[str, Path] = attrs.Factory(dict)

    @classmethod
    def of(cls, folder: Path) -> Record:
        if not os.path.isfile(file := folder / RECORD):  # noqa: PTH113
            return cls(folder)
        content = read_json(file)
        with expecting("as brfkit wrote it. Remove it", file):
            # The record may come from someone else, and must not steer writing out of the folder.
            images = {
                stem: Path(os.path.normpath(folder / route))
                for stem, route in content["images"].items()
                if Path(stem).name and not Path(stem).anchor and ".." not in Path(stem).parts
            }
            return cls(folder, {**content["sha256"]}, images)

    def may_write(self, name: str) -> bool:
        """Whether there is no such file, or it is still as brfkit wrote it."""
        file = self.folder / name
        if not os.path.lexists(file):
            return True
        return file.is_file() and self.digests.get(name) == _digest(read_bytes(file))

    def write(self, name: str, content: bytes) -> None:
        write_atomically(self.folder / name, content)
        self.digests[name] = _digest(content)

    def save(self) -> None:
        routes = {stem: relative_path(image, self.folder) for stem, image in self.images.items()}
        content = json.dumps({"sha256": self.digests, "images": routes}, indent=1)
        write_atomically(self.folder / RECORD, content.encode())


def saved_images(folder: Path) -> dict[Path, Path]:
    """For each label file that `save_labels` wrote in a folder, less its suffix: its image."""
    try:
        return {folder / stem: image for stem, image in Record.of(folder).images.items()}
    except DataError:
        return {}


def saved_image_folders(folder: Path) -> dict[Path, list[Path]]:
    """For each folder into which `save_labels` wrote, the folders of its images."""
    pairs = {(stem.parent, image.parent): None for stem, image in saved_images(folder).items()}
    folders: dict[Path, list[Path]] = {}
    for labels, images in pairs:
        folders.setdefault(labels, []).append(images)
    return folders


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
