import threading
from contextlib import ExitStack

import pytest

from brfkit.labelling import models
from brfkit.labelling.background import Background
from brfkit.labelling.server import serving
from brfkit.labelling.session import Session
from tests.helpers import write_images
from tests.labelling.helpers import SCENES


@pytest.fixture(autouse=True)
def brief_training(monkeypatch):
    """The generated objects are easy."""
    monkeypatch.setattr(models, "_EFFORT", 0.05)
    monkeypatch.setattr(models, "_EFFORT_BEFORE_FINISHING", 0.02)


@pytest.fixture
def photos(tmp_path):
    return write_images([example.image for example in SCENES], tmp_path / "photos")


@pytest.fixture
def serve():
    """Start a server for a folder, and give its address. It learns only if asked to."""
    with ExitStack() as stack:

        def serve(folder, learning=False):
            background = Background(Session(folder, threads=1))
            if learning:
                thread = threading.Thread(target=background.run)
                thread.start()
                stack.callback(thread.join)
            else:
                background.session.load()
            return stack.enter_context(serving(background))

        yield serve
