"""Keeping Ctrl-C out of the places where numba cannot take it.

A kernel returns an array by calling back into Python. That is the first Python code to run since
the key was pressed, so KeyboardInterrupt is raised there, and numba does not check for it: the
result is a SystemError or a crash. The compiler's callbacks would swallow it instead.
"""

import _signal  # type: ignore[import-not-found]
import threading
from types import FrameType
from typing import Any

from numba.core import event
from numba.core.registry import CPUDispatcher

# The public `signal` module converts handlers to an enum, which takes longer than many kernels.
_SIGINT, _get_handler, _set_handler = _signal.SIGINT, _signal.getsignal, _signal.signal


class _HeldInterrupt:
    """Stands in for the program's own handler, and calls that at a safe moment."""

    def __init__(self, handler: Any) -> None:
        self._handler, self._is_waiting = handler, False

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self._is_waiting = True

    def release(self) -> None:
        if self._is_waiting:
            self._is_waiting = False
            self._handler(_SIGINT, None)


class InterruptibleKernel(CPUDispatcher):  # type: ignore[misc]
    """Ctrl-C takes effect when the kernel has returned, or between two passes of the compiler."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        handler = _get_handler(_SIGINT)
        if not (_is_main_thread() and callable(handler)) or type(handler) is _HeldInterrupt:
            return super().__call__(*arguments, **keywords)
        _set_handler(_SIGINT, held := _HeldInterrupt(handler))
        try:
            return super().__call__(*arguments, **keywords)
        finally:
            _set_handler(_SIGINT, handler)
            held.release()


class _BetweenPasses(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        if _is_main_thread() and isinstance(held := _get_handler(_SIGINT), _HeldInterrupt):
            held.release()

    def on_end(self, _: object) -> None:
        pass


def _is_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


event.register("numba:run_pass", _BetweenPasses())
