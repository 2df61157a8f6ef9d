"""The command line. Commands import what they need when they run, so that --help is quick."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from brfkit.cli.interrupts import INTERRUPTED, prompt_exit_on_interrupt
from brfkit.errors import BrfkitError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    # A last collection of numba's objects would add a tenth of a second to every command.
    atexit.register(gc.freeze)
    # Python gives None for a stream that was closed before it started.
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with prompt_exit_on_interrupt():
            from brfkit.cli.commands import app

            status = int(app(arguments) or 0)
            sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrfkitError as error:
        print(f"Error: {error}", file=sys.stderr)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        pass
    except OSError as error:
        print(f"Error: {error.filename or 'the system'}: {error.strerror}.", file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 1
