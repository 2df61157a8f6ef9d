"""The images in the folder that is being labelled."""

import io
import os
import threading
from collections import OrderedDict
from functools import cache
from pathlib import Path

from PIL import Image

from brfkit.datasets.layout import written_path
from brfkit.errors import DataError
from brfkit.media.images import list_images, read_image
from brfkit.support.arrays import Bytes

_CACHED_BYTES = 400 * 2**20
_LOSSLESS_PIXELS, _LONGEST_JPEG_SIDE = 10**6, 65_500


class ImageFolder:
    """The images in and below `root`. Everything else refers to them by their index in `paths`.

    faults: why each image that has proved unusable is passed over.
    outside: the links that lead out of the folder, which are never followed.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        # Links in this path stay, as they do in the paths of a data set.
        self.root = Path(os.path.abspath(folder))  # noqa: PTH100
        if not self.root.is_dir():
            raise DataError(f"{folder} is not a folder. Give the folder that holds the images.")
        self._real_root = self.root.resolve()
        self.paths: list[Path] = []
        self.outside: list[Path] = []
        holds_folder = cache(self._holds)
        for path in list_images(self.root):
            inside = self._holds(path) if path.is_symlink() else holds_folder(path.parent)
            (self.paths if inside else self.outside).append(path)
        if not self.paths:
            cause = " Links that lead out of it are not followed." if self.outside else ""
            raise DataError(f"{folder} holds no images.{cause}")
        start = len(self.root.parts)
        self.names = ["/".join(path.parts[start:]) for path in self.paths]
        self.faults: dict[int, str] = {}
        self._decoded: OrderedDict[int, Bytes] = OrderedDict()
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self.paths)

    def pixels(self, index: int) -> Bytes:
        """As `read_image`, keeping the most recently used. A failure is noted in `faults`."""
        with self._lock:
            if index in self._decoded:
                self._decoded.move_to_end(index)
                return self._decoded[index]
        try:
            pixels = read_image(self._checked(index))
        except DataError as error:
            self.faults[index] = str(error)
            raise
        self.faults.pop(index, None)
        with self._lock:
            self._decoded[index] = pixels
            held = sum(each.nbytes for each in self._decoded.values())
            while held > _CACHED_BYTES and len(self._decoded) > 1:
                held -= self._decoded.popitem(last=False)[1].nbytes
        return pixels

    def for_browser(self, index: int, longest_side: int | None = None) -> tuple[bytes, str]:
        """A picture file and its media type.

        It is encoded afresh, since browsers know fewer formats and may turn an image otherwise.
        """
        picture = Image.fromarray(self.pixels(index))
        if longest_side:
            picture.thumbnail((longest_side, longest_side))
        file, (width, height) = io.BytesIO(), picture.size
        if width * height <= _LOSSLESS_PIXELS or max(width, height) > _LONGEST_JPEG_SIDE:
            picture.save(file, "PNG", compress_level=1)
            return file.getvalue(), "image/png"
        picture.save(file, "JPEG", quality=93)
        return file.getvalue(), "image/jpeg"

    def _checked(self, index: int) -> Path:
        path = self.paths[index]
        if not (self._holds(path) and path.is_file()):
            raise DataError(f"Cannot read {path}: it is not a file in the folder.")
        if str(written_path(self.names[index])) != self.names[index]:
            raise DataError(f"A label file cannot name {path}. Rename it.")
        return path

    def _holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self._real_root)
