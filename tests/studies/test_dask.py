import socket
import subprocess
import sys

import pytest

import brfkit
from brfkit.studies import executors
from brfkit.studies.comparison import compare
from tests.studies.helpers import untimed_runs

distributed = pytest.importorskip("distributed")

ANY_LOCAL_PORT = "127.0.0.1:0"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler, and two worker processes by name."""
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address=ANY_LOCAL_PORT,
        scheduler_kwargs={"dashboard": False},
    ) as local:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        command += [f"--dashboard-address={ANY_LOCAL_PORT}", f"--local-directory={tmp_path}"]
        workers = {name: subprocess.Popen([*command, f"--name={name}"]) for name in "ab"}
        try:
            with distributed.Client(local) as client:
                client.wait_for_workers(2, timeout=120)
            yield local.scheduler, workers
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()


def test_results_equal_local_ones_also_when_a_worker_is_killed(study, folder, cluster):
    scheduler, workers = cluster
    study |= {"seeds": [0, 1, 2, 3], "grid": {"learner.bits": [2, 4]}}
    compare(study, folder / "local")
    compare(study, folder / "dask", scheduler.address)
    assert untimed_runs(folder / "dask") == untimed_runs(folder / "local")

    class KillABusyWorker(brfkit.Progress):
        def update(self, activity, done, total):
            if (activity, done) == ("Running", 1):
                busiest = max(scheduler.workers.values(), key=lambda state: len(state.processing))
                assert busiest.processing
                workers[busiest.name].kill()

    results = compare(study, folder / "killed", scheduler.address, progress=KillABusyWorker())
    assert sum(worker.poll() is None for worker in workers.values()) == 1
    assert results.failures == {}
    assert untimed_runs(folder / "killed") == untimed_runs(folder / "local")


def test_a_scheduler_that_does_not_answer_is_a_clear_error(study, folder, monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(brfkit.BrfkitError, match="Cannot reach a Dask scheduler"):
            compare(study, folder / "out", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
