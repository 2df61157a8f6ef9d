"""Matching a model's labels to those of a data set."""

from collections.abc import Sequence

from brfkit.datasets.dataset import DEFAULT_LABEL, Dataset
from brfkit.errors import DataError


def likely_names(labels: Sequence[str], data: Dataset) -> dict[str, str]:
    """What the data calls each of a model's labels, or would call it.

    Crops carry no name, so the default label stands for the other side's only one.
    """
    if len(labels) == len(data.labels) == 1 and DEFAULT_LABEL in (labels[0], data.labels[0]):
        return {labels[0]: data.labels[0]}
    by_folded = {name.casefold(): name for name in data.labels if name not in labels}
    return {
        label: label if label in data.labels else by_folded.get(label.casefold(), label)
        for label in labels
    }


def names_in_data(labels: Sequence[str], data: Dataset) -> dict[str, str]:
    """As `likely_names`, for a model and data that must have a class in common."""
    names = likely_names(labels, data)
    if data.labels and not set(names.values()) & set(data.labels):
        remedy = (
            "Say which of them it finds, with --label."
            if list(labels) == [DEFAULT_LABEL]
            else "Check the data set and any --label, or rename its classes."
        )
        raise DataError(
            f"The model finds {', '.join(labels)}, but the data labels {', '.join(data.labels)}. "
            f"{remedy}"
        )
    return names
