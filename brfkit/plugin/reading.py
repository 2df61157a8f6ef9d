"""What readers need."""

from brfkit.datasets.collector import Collector
from brfkit.datasets.dataset import Dataset, Example
from brfkit.datasets.labels import Label, is_true, number
from brfkit.datasets.reader import Reader

__all__ = ["Collector", "Dataset", "Example", "Label", "Reader", "is_true", "number"]
