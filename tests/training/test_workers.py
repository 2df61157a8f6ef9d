"""Fits that run together."""

import threading
import time
from functools import partial

import pytest

from brfkit.support.progress import Progress
from brfkit.training.workers import Workers


@pytest.mark.parametrize(("threads", "megabytes", "most"), [(1, 99, 1), (3, 99, 3), (8, 10, 2)])
def test_tasks_fill_the_threads_and_memory_and_no_more(threads, megabytes, most):
    workers, running, peaks = Workers(threads, megabytes, Progress()), [], []
    together = threading.Barrier(most, timeout=20)

    def task(number):
        running.append(number)
        together.wait()
        time.sleep(0.01)
        peaks.append(len(running))
        running.remove(number)
        return number

    assert workers.run([partial(task, number) for number in range(6)], 10) == list(range(6))
    assert max(peaks) == most
    assert workers.available == threads


@pytest.mark.parametrize("order", [1, -1], ids=["in the caller", "in another thread"])
def test_a_failure_stops_the_other_tasks(order):
    workers, finished = Workers(2, 99, Progress()), []

    def fail():
        raise KeyboardInterrupt

    def long():
        for _ in workers.track(range(500), "Waiting", 500):
            time.sleep(0.01)
        finished.append(True)

    with pytest.raises(KeyboardInterrupt):
        workers.run([fail, long][::order], 1)
    assert not finished
