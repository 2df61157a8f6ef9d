"""All that plugins import, built in or not. Each module lists the names for one kind of work."""

# ruff: noqa: F403
from brfkit.plugin.basics import *
from brfkit.plugin.exporting import *
from brfkit.plugin.kernels import *
from brfkit.plugin.models import *
from brfkit.plugin.reading import *
from brfkit.plugin.training import *
from brfkit.plugin.verifying import *
