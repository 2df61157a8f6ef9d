"""Where runs take place: in this process, on a Dask cluster, or on the caller's executor."""

from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import Executor, Future, as_completed
from contextlib import contextmanager
from typing import Any

from brfkit.errors import BrfkitError
from brfkit.studies.runs import Run
from brfkit.studies.worker import Result, perform
from brfkit.support.extras import require_extra
from brfkit.support.progress import Progress

_CONNECT_SECONDS = 10


class InlineExecutor(Executor):
    """Does the work inside the call to `submit`, so that Ctrl-C stops a run at once."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(function(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


@contextmanager
def executor_for(scheduler: str | Executor | None, progress: Progress) -> Iterator[Executor]:
    if scheduler is None or isinstance(scheduler, Executor):
        yield scheduler or InlineExecutor()
        return
    require_extra("dask", "A scheduler")
    import distributed

    connect: Any = distributed.Client
    try:
        client = connect(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise BrfkitError(
            f"Cannot reach a Dask scheduler at {scheduler!r} ({error}). Start one with "
            "`dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        if not client.nthreads():
            progress.note(f"Waiting for a worker. Start one with `dask worker {scheduler}`.")
        yield client.get_executor(pure=False)


def outcomes(executor: Executor, runs: Mapping[str, Run]) -> Generator[tuple[str, Result | str]]:
    """Each run's key, with its result or why it failed, as soon as it ends."""
    pending: dict[Future[Result], str] = {}
    try:
        for key, run in runs.items():
            pending[executor.submit(perform, run, key)] = key
            for future in [future for future in pending if future.done()]:
                yield pending.pop(future), _outcome(future)
        for future in as_completed(list(pending)):
            yield pending.pop(future), _outcome(future)
    finally:
        for future in pending:
            future.cancel()


def _outcome(future: Future[Result]) -> Result | str:
    try:
        return future.result()
    except BrfkitError as error:
        return str(error)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
