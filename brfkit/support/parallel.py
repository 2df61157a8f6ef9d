"""Running GIL-free work on threads, with results that do not depend on how many."""

import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor

from brfkit.errors import SpecError

_MAX_DEFAULT_THREADS = 8


def thread_count(threads: int | None) -> int:
    """`threads`, checked; or for None the cores that this process may use, up to 8."""
    if threads is None:
        return min(os.process_cpu_count() or 1, _MAX_DEFAULT_THREADS)
    if not 1 <= threads <= 1024:
        raise SpecError(f"threads: expected a whole number from 1 up to 1024, got {threads!r}.")
    return int(threads)


def ordered_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result]:
    """A lazy `map` that works a few items ahead. Its pool is its own, so forking is safe."""
    if threads == 1:
        yield from map(function, items)
        return
    pool, waits = ThreadPoolExecutor(threads), True
    try:
        yield from pool.map(function, items, buffersize=4 * threads)
    except KeyboardInterrupt:
        # A thread cannot be stopped, and its item may take long, as when it is compiling.
        waits = False
        raise
    finally:
        pool.shutdown(waits, cancel_futures=True)
