"""The copies that `detect --draw` writes."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from PIL import Image

from brfkit.cli.outputs import check_apart
from brfkit.errors import BrfkitError
from brfkit.media.inputs import is_named_as_video
from brfkit.media.live import LiveSource
from brfkit.media.pictures import Picture, Source
from brfkit.media.saving import DRAWING, save_picture
from brfkit.media.video_writer import video_writer


def without_copies(files: Sequence[Path], folder: Path) -> list[Path]:
    """The files, less those that an earlier run drew into `folder`, unless those are all."""
    target = folder.resolve()
    inside = {parent for parent in {file.parent for file in files} if parent.resolve() == target}
    others = [file for file in files if not (file.parent in inside and DRAWING.owns(file))]
    return others or list(files)


class DrawnCopies(ExitStack):
    """Gives each source, and each page of one, a name of its own in the folder.

    Leaving it as a context completes the video that is being written.
    """

    def __init__(self, folder: Path, sources: Sequence[Source]) -> None:
        super().__init__()
        self._folder, self._naming = folder, threading.Lock()
        self._paths: dict[tuple[str, str], Path] = {}
        self._uses = Counter[str]()
        self._last_frame: Picture | None = None
        self._write: Callable[..., None]
        files = [source for source in sources if isinstance(source, Path)]
        self._stems = {str(file): file.stem for file in files} | {
            live.name: re.sub(r"\W+", "-", live.name)[:100].strip("-")
            for live in sources
            if isinstance(live, LiveSource)
        }
        originals = [file.resolve() for file in files if file.is_symlink()]
        parents = {file.parent for file in (*files, *originals)}
        if folder.resolve() in {parent.resolve() for parent in parents}:
            raise BrfkitError(
                f"--draw {folder} would write over the inputs there. Give another folder."
            )
        # Naming the copies now refuses a clash before any work, and keeps names in input order.
        planned = [self._path(str(file), _likely_suffix(file)) for file in files]
        check_apart(planned, files)
        for path in planned:
            DRAWING.check_free(path)

    def save_picture(self, picture: Picture, drawn: Image.Image) -> None:
        """Any thread may call this."""
        source = str(picture.source)
        page = "" if picture.number is None else f"-frame-{picture.number:04}"
        DRAWING.check_free(path := self._path(source, page + _picture_suffix(Path(source))))
        save_picture(drawn, path)

    def add_frame(self, picture: Picture, drawn: Image.Image) -> None:
        assert picture.rate
        last, self._last_frame = self._last_frame, picture
        if last is None or last.source != picture.source or not picture.number:
            self.close()
            DRAWING.check_free(path := self._path(str(picture.source), ".mp4"))
            self._write = self.enter_context(video_writer(path, picture.rate))
        self._write(drawn, picture.seconds)

    def _path(self, source: str, ending: str) -> Path:
        with self._naming:
            if (source, ending) not in self._paths:
                stem = self._stems[source]
                while self._uses[key := f"{stem}{ending}".casefold()]:
                    self._uses[key] += 1
                    stem = f"{stem}-{self._uses[key]}"
                self._uses[key] = 1
                self._paths[source, ending] = self._folder / f"{stem}{ending}"
            return self._paths[source, ending]


def _likely_suffix(file: Path) -> str:
    return ".mp4" if is_named_as_video(file) else _picture_suffix(file)


def _picture_suffix(file: Path) -> str:
    return file.suffix if file.suffix.lower() in (".jpg", ".jpeg") else ".png"
