"""The list of commands."""

from cyclopts import App, Parameter

import brfkit
from brfkit.cli.describing import inspect, plugins
from brfkit.cli.detect import detect
from brfkit.cli.evaluate import evaluate
from brfkit.cli.export import export
from brfkit.cli.label import label_folder
from brfkit.cli.studies import compare
from brfkit.cli.training import demo, refine, train

app = App(
    name="brfkit",
    help="Train and run boosted sliding-window object detectors.",
    version=brfkit.__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)
for command in compare, demo, detect, evaluate, export, inspect, plugins, refine, train:
    app.command(command)
app.command(label_folder, name="label")
