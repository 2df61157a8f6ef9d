import pytest
from hypothesis import HealthCheck, settings

import brfkit
from brfkit.cli import main
from brfkit.testing import generated_scenes
from tests.helpers import QUICK

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scenes():
    return generated_scenes(20, seed=1)


@pytest.fixture(scope="session")
def unseen_scenes():
    return generated_scenes(15, seed=2)


@pytest.fixture(scope="session")
def detector(scenes):
    return brfkit.train(scenes, QUICK)


@pytest.fixture
def run(capsys):
    """Run the command line in this process: (exit status, stdout, stderr)."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
