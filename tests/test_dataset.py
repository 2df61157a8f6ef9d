import numpy as np
import pytest

from brfkit import Dataset, Example


@pytest.mark.parametrize("labels", ["cat", ["cat"], [["cat"] * 3]])
def test_a_name_is_never_split_into_letters(labels):
    boxes = [[0, 0, 9, 9], [10, 10, 20, 20], [30, 30, 50, 50]]
    assert Dataset.from_arrays([np.zeros((60, 60))], [boxes], labels).counts() == {"cat": 3}
    assert Dataset([Example("", (60, 60), boxes[:1], "cat")], "cat").counts() == {"cat": 1}
