"""What a model holds."""

from pathlib import Path
from typing import Any

from brfkit.contracts import Importer
from brfkit.datasets.read import LABEL_SUFFIXES, reader_for
from brfkit.runtime.detector import Detector
from brfkit.runtime.model_file import FORMAT_VERSION, describe_head
from brfkit.runtime.suffixes import names_by_suffix


def is_model(path: Path) -> bool:
    """Whether a path is meant as a model, rather than as labels, sound or not."""
    if not path.is_file() or reader_for(path):
        return False
    if path.suffix.lower() not in LABEL_SUFFIXES - names_by_suffix(Importer).keys():
        return True
    # A model starts with a length of eight bytes, and no text has three zero bytes in a row.
    with path.open("rb") as file:
        return file.read(8).endswith(bytes(3))


def describe_model(detector: Detector) -> dict[str, Any]:
    heads = [
        describe_head(head)
        | {"weak_learners": len(head.cascade), "stages": len(head.cascade.stages())}
        for head in detector.heads
    ]
    return {
        "format_version": FORMAT_VERSION,
        "labels": list(detector.labels),
        "heads": heads,
        **detector.record,
    }
