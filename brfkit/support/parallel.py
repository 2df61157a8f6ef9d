"""Running GIL-free work on threads, with results that do not depend on how many."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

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


class Crew:
    """The calling thread and some others, for many short rounds of work in a `with` block.

    The caller takes part, since waking a thread and being woken by it cost a tenth of a
    millisecond each time.
    """

    def __init__(self, threads: int) -> None:
        self.threads, self._pool = threads, ThreadPoolExecutor(threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def share[Item](self, work: Callable[[Item, int], object], items: Iterable[Item]) -> None:
        """Call work(item, member) for every item. Each free member takes the next one.

        member: the thread's number, from 0 for the caller, which takes the first item.
        """
        waiting = deque(items)

        def work_through(item: Item, member: int) -> None:
            try:
                while True:
                    work(item, member)
                    try:
                        item = waiting.popleft()
                    except IndexError:
                        return
            finally:
                # After a failure, the others stop too.
                waiting.clear()

        firsts = [waiting.popleft() for _ in range(min(self.threads, len(waiting)))]
        others = [self._pool.submit(work_through, item, n) for n, item in enumerate(firsts) if n]
        if firsts:
            work_through(firsts[0], 0)
        for other in others:
            other.result()
