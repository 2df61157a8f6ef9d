"""Running independent fits together, within a number of threads and a memory budget."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor

from brfkit.support.progress import Progress


class Workers(Progress):
    """The threads of one training, which labels, their views and their folds all share.

    It also stands in for the user's `Progress`, which hears only from the thread that made this
    object. Other threads learn through `update` that training has failed or been interrupted.
    """

    def __init__(self, threads: int, megabytes: float, progress: Progress) -> None:
        """megabytes: for the samples of the tasks that run beside the calling thread's own."""
        self._threads, self._idle, self._megabytes = threads, threads - 1, megabytes
        self._progress, self._caller = progress, threading.get_ident()
        self._lock = threading.Lock()
        self._failures: list[BaseException] = []

    @property
    def available(self) -> int:
        """How many threads a task could use just now, its own included."""
        return 1 + max(self._idle, 0)

    def update(self, activity: str, done: int, total: int) -> None:
        if self._failures:
            raise CancelledError
        if threading.get_ident() == self._caller:
            self._progress.update(activity, done, total)

    def note(self, message: str) -> None:
        self._progress.note(message)

    def run[Result](self, tasks: Sequence[Callable[[], Result]], megabytes: float) -> list[Result]:
        """The results of the tasks, in order. Each holds about `megabytes` while it runs.

        The calling thread works through them, and idle threads join in. So a task may call
        `run` in its turn, and never waits for a thread to come free.
        """
        waiting, results = deque(enumerate(tasks)), dict[int, Result]()

        def take() -> tuple[int, Callable[[], Result]] | None:
            with self._lock:
                return waiting.popleft() if waiting and not self._failures else None

        def assist(task: tuple[int, Callable[[], Result]] | None) -> None:
            try:
                while task:
                    results[task[0]] = task[1]()
                    task = take()
            except BaseException as failure:
                self._failures.append(failure)
            finally:
                self._release(1, megabytes)

        pool = ThreadPoolExecutor(self._threads)
        try:
            while task := take():
                while waiting and self._reserve(megabytes):
                    pool.submit(assist, take())
                results[task[0]] = task[1]()
            # While this thread only waits, another can work in its place.
            self._release(1, 0)
            pool.shutdown()
            self._release(-1, 0)
        except BaseException as failure:
            self._failures.append(failure)
            pool.shutdown()
        if self._failures:
            raise self._failures[0]
        return [results[index] for index in range(len(tasks))]

    def _reserve(self, megabytes: float) -> bool:
        with self._lock:
            if self._idle < 1 or self._megabytes < megabytes:
                return False
            self._idle, self._megabytes = self._idle - 1, self._megabytes - megabytes
            return True

    def _release(self, threads: int, megabytes: float) -> None:
        with self._lock:
            self._idle, self._megabytes = self._idle + threads, self._megabytes + megabytes
