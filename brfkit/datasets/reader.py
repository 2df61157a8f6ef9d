"""The contract of a reader."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import cast

from brfkit.datasets.dataset import Dataset
from brfkit.parts.part import Part
from brfkit.parts.registry import installed


class Reader(Part, ABC):
    """Reads one format of labels."""

    kind = "reader"

    @abstractmethod
    def recognises(self, path: Path) -> bool:
        """Whether this file, or this folder itself, is a data set in this format."""

    @abstractmethod
    def read(self, path: Path, split: str | None) -> Dataset:
        """The data set, or one of its splits. Raises DataError for a split that it lacks."""


def installed_readers() -> list[Reader]:
    return [cast(Reader, entry.part()) for entry in installed().of_kind(Reader)]
