import pytest

from brfkit.testing import generated_scenes
from tests.helpers import crops_of, write_coco, write_images


@pytest.fixture(scope="package")
def files(tmp_path_factory, detector, scenes, unseen_scenes):
    folder = tmp_path_factory.mktemp("cli")
    write_coco(scenes, folder / "train")
    write_coco(unseen_scenes, folder / "test")
    write_images(crops_of(scenes), folder / "crops")
    write_images([e.image for e in generated_scenes(10, 8, objects=0)], folder / "empty")
    detector.save(folder / "model.brf")
    return folder
