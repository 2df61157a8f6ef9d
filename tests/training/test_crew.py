"""Sharing short rounds of work between the calling thread and others."""

import subprocess
import sys
import threading
import time
from functools import partial

import pytest

from brfkit.support.crew import Crew


def slowly(done, item):
    time.sleep(1e-4)
    done.append(item)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_each_task_runs_once_and_a_round_is_asked_for_when_the_one_before_has_ended(threads):
    done, sizes = [], [3, 0, 1, 200, 0, 2]

    def rounds():
        for number, size in enumerate(sizes):
            yield [partial(slowly, done, (number, item)) for item in range(size)]
            assert len(done) == sum(sizes[: number + 1])

    with Crew(threads) as crew:
        crew.run(rounds())
        assert len(set(done)) == len(done) == sum(sizes)


def test_the_caller_and_its_helpers_work_at_the_same_time_and_none_is_left():
    together, threads = threading.Barrier(3, timeout=30), set()

    def task():
        together.wait()
        threads.add(threading.current_thread())

    with Crew(3) as crew:
        crew.run([[task] * 3])
    assert len(threads) == 3
    assert [thread for thread in threads if thread.is_alive()] == [threading.current_thread()]


def test_spare_work_waits_while_there_is_other_work():
    done = []
    with Crew(1) as crew:
        finish = crew.in_spare_time([[partial(done.append, "spare")]])
        crew.run([partial(done.append, number)] for number in range(3))
        finish()
    assert done == [0, 1, 2, "spare"]


def test_a_thread_with_nothing_else_to_do_takes_spare_work():
    together = threading.Barrier(2, timeout=30)
    with Crew(2) as crew:
        crew.in_spare_time([[together.wait]])
        crew.run([[together.wait]])
    assert not together.broken


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_rounds_can_wait_for_spare_work_on_any_thread(threads):
    done = []

    def rounds(crew):
        for number in range(40):
            finish = crew.in_spare_time([[partial(slowly, done, number)] * 7])
            yield [partial(time.sleep, 1e-4)] * 3
            finish()
            assert done.count(number) == 7

    with Crew(threads) as crew:
        crew.run(rounds(crew))
    assert len(done) == 280


@pytest.mark.parametrize("is_spare", [False, True])
@pytest.mark.parametrize("failing", [0, 1, 2])
def test_a_failure_reaches_the_caller_and_stops_the_rest(failing, is_spare):
    done = []

    def task(item):
        if item == failing:
            raise ValueError(item)
        time.sleep(0.01)
        done.append(item)

    def rounds(crew):
        tasks = [partial(task, item) for item in range(1000)]
        if is_spare:
            crew.in_spare_time([tasks])()
        else:
            yield tasks

    with pytest.raises(ValueError, match=str(failing)), Crew(3) as crew:
        crew.run(rounds(crew))
    assert len(done) < 999


def test_a_crew_that_was_interrupted_outside_its_block_lets_the_process_end():
    program = "from brfkit.support.crew import Crew; Crew(2).__enter__()"
    assert subprocess.run([sys.executable, "-c", program], timeout=20).returncode == 0
