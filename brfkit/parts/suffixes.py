"""The file suffixes that belong to other runtimes' formats."""

from pathlib import Path
from typing import cast

from brfkit.errors import SpecError
from brfkit.parts.part import FileFormat
from brfkit.parts.registry import installed


def names_by_suffix(kind: type[FileFormat]) -> dict[str, str]:
    parts = [cast(FileFormat, entry.part) for entry in installed().of_kind(kind)]
    return {part.suffix: part.name for part in parts}


def check_model_suffix(path: Path) -> None:
    """Refuse a name under which a brfkit model would be taken for another format."""
    if name := names_by_suffix(FileFormat).get(path.suffix.lower()):
        raise SpecError(
            f"{path}: {path.suffix} is for the {name} format. Save the model as "
            f"{path.with_suffix('.brf').name}; `brfkit export` then writes other formats."
        )
