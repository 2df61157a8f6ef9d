"""The contracts of a reader, and of one that also writes its format."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, cast

from brfkit.datasets.dataset import Dataset, Example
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


class Writer(Reader):
    """A reader that also writes its format, for `save_labels`.

    keeps_partial: the format can say that an image is only partly labelled.
    reserved_stems: names of the format's own files, which no image's label file may take.
    """

    keeps_partial: ClassVar[bool] = False
    reserved_stems: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def write(
        self, examples: Mapping[str, Example], labels: Sequence[str], folder: Path
    ) -> dict[str, bytes]:
        """The content of each file to be saved, by its path below `folder`. It saves none itself.

        examples: by the path that each one's own label file is to have, less the suffix.
        """


def installed_readers() -> list[Reader]:
    return [cast(Reader, entry.part()) for entry in installed().of_kind(Reader)]
