"""The command line. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from brfkit.cli.commands import app
from brfkit.errors import BrfkitError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    # A last collection of numba's objects would add a tenth of a second to every command.
    atexit.register(gc.freeze)
    try:
        return int(app(arguments) or 0)
    except BrfkitError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"Error: {error.filename or 'the system'}: {error.strerror}.", file=sys.stderr)
        return 1
