"""Several DATA arguments that label the same image."""

import pytest

from brfkit.cli.joining import read_joined
from brfkit.errors import DataError
from tests.readers import formats

CAT, DOG = formats.LABELS["a.png"]


def joined(folder, *boxes):
    formats.write_image(folder / "a.png")
    files = [formats.coco(folder, {"a.png": own}, f"{i}.json") for i, own in enumerate(boxes)]
    return read_joined(files, None, (), None, (), partial=False)


@pytest.mark.parametrize("boxes", [([CAT], [DOG]), ([CAT], [DOG, CAT]), ([CAT, DOG], [DOG], [])])
def test_it_is_one_image_with_each_box_once(tmp_path, boxes):
    data = joined(tmp_path, *boxes)
    assert len(data) == 1 and formats.contents(data) == {"a.png": [CAT, DOG]}


@pytest.mark.parametrize("other", [[("cat", 60, 20, 90, 50)], [CAT, ("cat", 60, 20, 90, 50)]])
def test_different_boxes_of_one_class_are_refused(tmp_path, other):
    with pytest.raises(DataError, match=r"a\.png different boxes of 'cat'"):
        joined(tmp_path, [CAT], other)
