"""Where commands write, which is never over what they read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from brfkit.datasets.dataset import Dataset
from brfkit.errors import BrfkitError
from brfkit.media.video import is_video_file
from brfkit.parts.suffixes import check_model_suffix
from brfkit.support.files import check_writable, write_atomically

_DRAWN_MARK = ".brfkit-drawn"
"""Tells a folder of drawn copies from the folders of inputs around it."""


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse before the work an output that cannot be written, or that is one of the inputs."""
    _check_apart([output], filter(None, inputs))
    check_writable(output)


def check_model_output(output: Path, *inputs: Path | None) -> None:
    check_model_suffix(output)
    check_output(output, *inputs)


def check_not_in(data: Dataset, output: Path) -> None:
    _check_apart([output], [*data.label_files, *(example.name for example in data)])


def without_copies(files: Sequence[Path], source: Path, folder: Path) -> list[Path]:
    """The files found in `source`, less those that an earlier run drew into `folder` within it."""
    target = folder.resolve()
    if source.resolve() not in target.parents:
        return list(files)
    copies = {parent for parent in {file.parent for file in files} if parent.resolve() == target}
    if not (folder.exists() and any(folder.iterdir())):
        write_atomically(folder / _DRAWN_MARK, b"")
    is_marked = (folder / _DRAWN_MARK).exists()
    return [file for file in files if not (is_marked and file.parent in copies)]


def copy_paths(files: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """A different name in `folder` for each input."""
    originals = [file.resolve() for file in files if file.is_symlink()]
    parents = {file.parent for file in (*files, *originals)}
    if folder.resolve() in {parent.resolve() for parent in parents}:
        raise BrfkitError(
            f"--draw {folder} would write over the inputs there. Give another folder."
        )
    copies, uses = {}, Counter[str]()
    for file in files:
        is_jpeg = file.suffix.lower() in (".jpg", ".jpeg")
        suffix = file.suffix if is_jpeg else ".mp4" if is_video_file(file) else ".png"
        stem = file.stem
        while uses[key := f"{stem}{suffix}".casefold()]:
            uses[key] += 1
            stem = f"{stem}-{uses[key]}"
        uses[key] = 1
        copies[file] = folder / f"{stem}{suffix}"
    _check_apart(copies.values(), files)
    return copies


def _check_apart(outputs: Iterable[Path], inputs: Iterable[Path | str]) -> None:
    existing = {identity: output for output in outputs if (identity := _identity(output))}
    for identity in filter(None, map(_identity, inputs if existing else ())):
        if identity in existing:
            raise BrfkitError(f"{existing[identity]} is one of the inputs. Write somewhere else.")


def _identity(path: Path | str) -> tuple[int, int] | None:
    """The same for every name and link of a file."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
