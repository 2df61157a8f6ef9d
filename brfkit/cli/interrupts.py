"""Ending a command promptly on Ctrl-C, whatever its threads are doing."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from brfkit.support.files import abandon_writing

INTERRUPTED = 130
_GRACE_SECONDS, _COMPLETING_SECONDS = 1.0, 30.0
_SHOW_CURSOR = b"\x1b[?25h\n"

_is_completing = threading.Event()


def allow_time_to_complete() -> None:
    """Call this on Ctrl-C if files are now being completed that a prompt exit would lose."""
    _is_completing.set()


@contextmanager
def prompt_exit_on_interrupt() -> Iterator[None]:
    """After Ctrl-C, the process exits when the block has unwound, or after a second at most.

    Python raises KeyboardInterrupt only between the main thread's own instructions, so a kernel
    or the compiler holds it up. A second thread therefore watches for the signal itself.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    arrived = threading.Event()
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    watcher = threading.Thread(target=_watch, args=(receiver, arrived), daemon=True)
    watcher.start()
    former = signal.set_wakeup_fd(sender.fileno())
    try:
        yield
    finally:
        try:
            signal.set_wakeup_fd(former)
            sender.close()
            watcher.join(0.1)
        finally:
            # Any error on the way out is a consequence of the interruption, and is not shown.
            if arrived.is_set():
                with suppress(OSError):
                    sys.stdout.flush()
                _exit()


def _watch(receiver: socket.socket, arrived: threading.Event) -> None:
    with receiver:
        while number := receiver.recv(1):
            if number[0] == signal.SIGINT:
                arrived.set()
                # Python would print a KeyboardInterrupt that falls within a finaliser.
                sys.unraisablehook = lambda _: None
                if _is_completing.wait(_GRACE_SECONDS):
                    time.sleep(_COMPLETING_SECONDS)
                if os.isatty(2):
                    os.write(2, _SHOW_CURSOR)
                _exit()


def _exit() -> NoReturn:
    # An ordinary exit would wait for the threads that are still in a kernel.
    abandon_writing()
    os._exit(INTERRUPTED)
