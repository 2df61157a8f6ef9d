import pytest

from brfkit.datasets.read import read_dataset
from tests.readers.formats import write, write_image


@pytest.fixture
def read(tmp_path):
    """Write files beside the image a.png, and read the folder."""

    def read(files, split=None):
        write_image(tmp_path / "a.png")
        for name, text in files.items():
            write(tmp_path / name, text)
        return read_dataset(tmp_path, split)

    return read
