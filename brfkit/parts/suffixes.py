"""The file suffixes that belong to other runtimes' formats."""

from pathlib import Path
from typing import cast

from brfkit.errors import PluginError, SpecError
from brfkit.parts.part import FileFormat
from brfkit.parts.registry import Entry, installed


def suffixes_of(kind: type[FileFormat]) -> set[str]:
    return {suffix for entry in installed().of_kind(kind) for suffix in _claimed_by(entry)}


def format_for[Format: FileFormat](kind: type[Format], path: Path) -> Format | None:
    """The one part of this kind that claims the file's suffix."""
    claimants = _claimants(kind, path)
    if len(claimants) > 1:
        names = " and ".join(f"{entry.part.name!r} of {entry.provider}" for entry in claimants)
        raise PluginError(f"The {kind.kind}s {names} each claim {path.suffix}. Uninstall one.")
    if not claimants:
        return None
    # Looking the part up by name raises an error if two plugins provide that name.
    return cast(Format, installed().find(kind, claimants[0].part.name).part())


def check_model_suffix(path: Path) -> None:
    """Refuse a name under which a brfkit model would be taken for another format."""
    if names := sorted({entry.part.name for entry in _claimants(FileFormat, path)}):
        raise SpecError(
            f"{path}: {path.suffix} is for the {' or '.join(names)} format. Save the model as "
            f"{path.with_suffix('.brf').name}; `brfkit export` then writes other formats."
        )


def _claimants(kind: type[FileFormat], path: Path) -> list[Entry]:
    return [each for each in installed().of_kind(kind) if path.suffix.lower() in _claimed_by(each)]


def _claimed_by(entry: Entry) -> tuple[str, ...]:
    part = cast(type[FileFormat], entry.part)
    return part.suffix, *part.other_suffixes
