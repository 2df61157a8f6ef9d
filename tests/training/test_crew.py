"""Sharing short rounds of work between the calling thread and others."""

import threading
import time

import pytest

from brfkit.support.parallel import Crew


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("count", [0, 1, 3, 200])
def test_every_item_is_done_once_and_a_member_is_one_thread_at_a_time(threads, count):
    done, busy = [], [threading.Lock() for _ in range(threads)]

    def work(item, member):
        assert busy[member].acquire(blocking=False)
        time.sleep(0)
        done.append(item)
        busy[member].release()

    with Crew(threads) as crew:
        crew.share(work, range(count))
        assert sorted(done) == list(range(count))


def test_members_work_at_the_same_time_and_the_caller_takes_the_first_item():
    together, threads = threading.Barrier(3, timeout=30), {}

    def work(item, _):
        together.wait()
        threads[item] = threading.get_ident()

    with Crew(3) as crew:
        crew.share(work, "abc")
    assert threads["a"] == threading.get_ident()


@pytest.mark.parametrize("failing", [0, 1])
def test_a_failure_reaches_the_caller_and_stops_the_rest(failing):
    done = []

    def work(item, _):
        if item == failing:
            raise ValueError(item)
        time.sleep(0.01)
        done.append(item)

    with Crew(2) as crew, pytest.raises(ValueError, match=str(failing)):
        crew.share(work, range(1000))
    assert len(done) < 999
