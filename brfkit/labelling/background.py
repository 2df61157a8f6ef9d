"""The work that goes on while a person labels: learning, looking ahead and saving the model."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import count
from pathlib import Path

from brfkit.datasets.dataset import Dataset
from brfkit.errors import BrfkitError, DataError
from brfkit.labelling.session import Session
from brfkit.runtime.detector import Detector
from brfkit.support.progress import Progress

_LEAST_LOOK_AHEAD = 6
"""Each model proposes on this many images before the next is trained, so that "Up next" fills."""
_IDLE_SECONDS = 0.03
"""Between checks for new labels: too short to notice, and long enough to cost nothing."""
_OPENING_SECONDS = 0.7
"""Warming up waits this long, since its imports would hold the GIL while the page opens."""


class Task(Progress):
    """How a piece of background work is going, for the page to show."""

    def __init__(self, stopping: threading.Event) -> None:
        self.running, self.activity, self.error = False, "", ""
        self.notes: list[str] = []
        self._stopping = stopping

    def update(self, activity: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise CancelledError
        self.activity = activity

    def note(self, message: str) -> None:
        self.notes.append(message)

    def run(self, work: Callable[[Progress], object]) -> None:
        """A failure becomes `error`, since labelling can go on without a model."""
        self.running, self.activity, self.error, self.notes = True, "", "", []
        try:
            work(self)
        except CancelledError:
            pass
        except BrfkitError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("Training failed.")
            self.error = f"Training failed with {error!r}. The terminal has the details."
        finally:
            self.running = False


class Background:
    """model_file: where the model was last saved."""

    def __init__(self, session: Session) -> None:
        self.session, self._stopping = session, threading.Event()
        self.warming, self.learning, self.saving = (Task(self._stopping) for _ in range(3))
        self.model_file: Path | None = None
        self._lock = threading.Lock()

    def run(self) -> None:
        """Read the folder's labels, and then keep the proposals up to date until `stop`."""
        if not self.session.loaded.is_set():
            self.session.load()
        if not self.session.has_news:
            self.warming.run(self._warm_up)
        session, looked_at = self.session, _LEAST_LOOK_AHEAD
        while not self._stopping.is_set():
            if session.has_news and looked_at >= _LEAST_LOOK_AHEAD:
                self.learning.run(session.learn)
                looked_at = 0
            elif session.look_ahead():
                looked_at += 1
            else:
                looked_at = _LEAST_LOOK_AHEAD
                self._stopping.wait(_IDLE_SECONDS)

    def stop(self) -> None:
        self._stopping.set()

    def save_model(self) -> None:
        """Start to train and save the full model, unless that is under way."""
        with self._lock:
            if not self.saving.running:
                self.saving.running = True
                threading.Thread(target=self.saving.run, args=[self._save], daemon=True).start()

    def _warm_up(self, progress: Progress) -> None:
        if not self._stopping.wait(_OPENING_SECONDS):
            from brfkit.labelling.models import warm_up

            warm_up(progress)

    def _save(self, progress: Progress) -> None:
        self.model_file = None
        detector, root = full_model(self.session, progress), self.session.folder.root
        names = ("model.brf" if number == 1 else f"model-{number}.brf" for number in count(1))
        file = next(root / name for name in names if not (root / name).exists())
        detector.save(file)
        self.model_file = file


def full_model(session: Session, progress: Progress) -> Detector:
    """What `brfkit train` makes of the folder, less the images that cannot be read."""
    from brfkit.training.train import train

    session.loaded.wait()
    labelled, examples = session.training_labels(), []
    for index in progress.track(sorted(labelled), "Checking the images", len(labelled)):
        with suppress(DataError):
            height, width = session.folder.pixels(index).shape[:2]
            examples.append(labelled[index].example(session.folder.paths[index], (height, width)))
    return train(Dataset.of(examples), threads=session.threads, progress=progress)
