"""Many short rounds of work on a few threads, with other work to fill the waits between them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from functools import partial
from threading import Condition, Thread
from typing import Self

import attrs

type Task = Callable[[], object]
type Round = Sequence[Task]
"""Tasks that may run together. The next round is asked for when all of them have ended."""


@attrs.define
class _Job:
    rounds: Iterator[Round]
    queue: deque[Task]
    unfinished: int = 0
    is_done: bool = False


class Crew:
    """The calling thread and `threads` - 1 helpers, in a `with` block.

    No thread leads: whichever ends a round begins the next, since waking a thread costs a tenth of
    a millisecond. A task that fails ends all the work, and its exception reaches the caller.
    """

    def __init__(self, threads: int) -> None:
        self.threads = threads
        # Daemons, because Ctrl-C within `__enter__` or `__exit__` can leave them waiting for ever.
        self._helpers = [Thread(target=self._help, daemon=True) for _ in range(threads - 1)]
        self._urgent, self._spare = deque[Task](), deque[Task]()
        self._change, self._is_over = Condition(), False
        self._failures: list[BaseException] = []

    def __enter__(self) -> Self:
        for helper in self._helpers:
            helper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._end()
        for helper in self._helpers:
            helper.join()

    def run(self, rounds: Iterable[Round]) -> None:
        """Work through the rounds. Their iterator may be advanced on any of the threads."""
        self._begin(_Job(iter(rounds), self._urgent))()

    def in_spare_time(self, rounds: Iterable[Round]) -> Callable[[], None]:
        """Leave these rounds to threads that would otherwise wait.

        Returns a function that helps with what is left of them, and returns when they are done.
        """
        return self._begin(_Job(iter(rounds), self._spare))

    def _begin(self, job: _Job) -> Callable[[], None]:
        with self._change:
            job.queue.append(partial(self._next_round, job))
            self._change.notify_all()
        return partial(self._work_until, lambda: job.is_done)

    def _next_round(self, job: _Job) -> None:
        tasks = next(filter(None, job.rounds), ())
        with self._change:
            job.unfinished, job.is_done = len(tasks), not tasks
            job.queue.extend(partial(self._perform, task, job) for task in tasks)
            self._change.notify_all()

    def _perform(self, task: Task, job: _Job) -> None:
        task()
        with self._change:
            job.unfinished -= 1
            was_last = not job.unfinished
        if was_last:
            self._next_round(job)

    def _work_until(self, is_done: Callable[[], bool]) -> None:
        while True:
            with self._change:
                while not (is_done() or self._is_over or self._urgent or self._spare):
                    self._change.wait()
                if is_done():
                    return
                if self._is_over:
                    raise self._failures[0] if self._failures else CancelledError
                task = (self._urgent or self._spare).popleft()
            task()

    def _help(self) -> None:
        try:
            self._work_until(lambda: self._is_over)
        except BaseException as failure:
            self._failures.append(failure)
            self._end()

    def _end(self) -> None:
        with self._change:
            self._is_over = True
            self._change.notify_all()
