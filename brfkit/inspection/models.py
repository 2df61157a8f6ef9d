"""What a model holds."""

from pathlib import Path
from typing import Any

from brfkit.datasets.read import LABEL_SUFFIXES, reader_for
from brfkit.exchange import Importer
from brfkit.model.model_file import FORMAT_VERSION, describe
from brfkit.parts.suffixes import suffixes_of
from brfkit.runtime.detector import Detector


def is_model(path: Path) -> bool:
    """Whether a path looks like a model file, even a damaged one, rather than like labels."""
    if not path.is_file() or reader_for(path):
        return False
    if path.suffix.lower() not in LABEL_SUFFIXES - suffixes_of(Importer):
        return True
    # A model starts with a length of eight bytes, and no text has three zero bytes in a row.
    with path.open("rb") as file:
        return file.read(8).endswith(bytes(3))


def describe_model(detector: Detector) -> dict[str, Any]:
    described = describe(detector)
    for table, view in zip(described["views"], detector.views, strict=True):
        table |= {"weak_learners": len(view.cascade), "stages": len(view.cascade.stages())}
    header = {"format_version": FORMAT_VERSION, "labels": list(detector.labels)}
    return header | described | detector.record
