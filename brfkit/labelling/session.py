"""Labelling one folder: the saved work, the model that learns from it, and what to show next."""

import heapq
import os
import threading
from contextlib import suppress
from itertools import chain, count, islice
from typing import NamedTuple

import attrs
import numpy as np

from brfkit.errors import DataError
from brfkit.labelling.accuracy import JUDGED_IMAGES, Tally, recent_accuracy
from brfkit.labelling.folder import ImageFolder
from brfkit.labelling.proposals import Proposals
from brfkit.labelling.proposer import BOXES_TO_START, Proposer
from brfkit.labelling.saved_work import SavedWork
from brfkit.labelling.shapes import Edit, ImageLabels
from brfkit.support.progress import Progress

_SURVEYED_IMAGES, _SURVEYED_AGAIN = 300, 3
"""Each model proposes on this many images in advance, and first on the few most doubtful."""


class Guess(NamedTuple):
    """What the model with this number proposed on an image.

    unanswered: the proposals that still await a person's decision. doubt: their `doubt()`.
    """

    model: int
    proposals: Proposals
    unanswered: Proposals
    doubt: float


_NO_GUESS = Guess(0, Proposals(), Proposals(), 0)


class Session:
    """Any thread may ask and edit. One thread calls `load`, and then `learn` and `look_ahead`.

    model: the number of the model that proposes, or 0 while there is none.
    clock: rises whenever the labels or the proposals of an image change.
    """

    def __init__(self, folder: str | os.PathLike[str], threads: int | None = None) -> None:
        self.folder, self.threads = ImageFolder(folder), threads
        self.work = SavedWork(self.folder)
        self.model = self.clock = self._renamings = 0
        self.loaded = threading.Event()
        self._proposer: Proposer | None = None
        self._model_numbers = count(1)
        # The revision of the saved work that the model has learnt all of, if any.
        self._learnt_revision: int | None = None
        self._has_trained = False
        self._guesses: dict[int, Guess] = {}
        # For each image, the proposals of the last model that had not learnt from it.
        self._unseen: dict[int, Proposals] = {}
        self._changed_at: dict[int, int] = {}
        self._to_survey: list[int] = []
        self._lock = threading.RLock()

    def load(self) -> None:
        self.work.load()
        for index in self.work.labelled():
            self._note_change(index)
        self.loaded.set()

    def refresh(self, index: int) -> None:
        """Take in what another program may have saved for this image."""
        self.loaded.wait()
        if self.work[index] != self.work.refresh(index):
            self._note_change(index)

    def edit(self, index: int, edit: Edit) -> None:
        self.loaded.wait()
        self.work.save(index, edit)
        self._note_change(index)

    def rename(self, old: str, new: str) -> None:
        """Rename a class, one image at a time. If that is cut short, doing it again resumes it."""
        self.loaded.wait()
        for index, labels in self.work.labelled().items():
            if named := tuple(shape for shape in labels.shapes if shape.label == old):
                self.edit(index, Edit(tuple(attrs.evolve(s, label=new) for s in named), named))
        # Proposals that were made under the old name must not bring it back.
        with self._lock:
            self._proposer, self.model, self._renamings = None, 0, self._renamings + 1
            self._learnt_revision = None
            stale, self._guesses, self._unseen = self._guesses, {}, {}
            for index in stale:
                self._note_change(index)

    def propose(self, index: int) -> None:
        """Bring the image's proposals up to date with the newest model."""
        with self._lock:
            proposer, model = self._proposer, self.model
        if proposer and self.guess(index).model < model:
            proposals = proposer.propose(self.folder.pixels(index), self.threads)
            with self._lock:
                if self._proposer and self.guess(index).model < model:
                    self._guesses[index] = Guess(model, proposals, proposals, 0)
                    if index not in proposer.seen:
                        self._unseen[index] = proposals
                    self._note_change(index)

    def guess(self, index: int) -> Guess:
        return self._guesses.get(index, _NO_GUESS)

    def changed_since(self, clock: int) -> tuple[int, list[int]]:
        """The present clock, and the images that have changed since that one."""
        with self._lock:
            return self.clock, [index for index, at in self._changed_at.items() if at > clock]

    def upcoming(self, most: int) -> list[int]:
        """Unfinished images: those that the model is least sure of, and then others by name."""
        with self._lock:
            doubts = {index: guess.doubt for index, guess in self._guesses.items()}
        doubtful = heapq.nlargest(most, filter(self._is_open, doubts), key=doubts.__getitem__)
        others = (index for index in range(len(self.folder)) if index not in doubts)
        return list(islice(chain(doubtful, filter(self._is_open, others)), most))

    def accuracy(self) -> Tally:
        return recent_accuracy(self._unseen, self.work.labelled())

    def training_labels(self) -> dict[int, ImageLabels]:
        unusable = self.work.held_out | set(self.folder.faults)
        return {i: labels for i, labels in self.work.labelled().items() if i not in unusable}

    @property
    def has_news(self) -> bool:
        """Whether there is enough to learn from, and it has changed since the last `learn`."""
        enough = sum(self.work.counts().values()) >= BOXES_TO_START
        return enough and self._learnt_revision != self.work.revision

    def learn(self, progress: Progress) -> None:
        """Train a new proposing model. If that raises BrfkitError, the former one stays."""
        is_first, self._has_trained = not self._has_trained, True
        self._learnt_revision = self.work.revision
        renamings, labelled = self._renamings, self.training_labels()
        # The first model leaves out every fourth finished image, so that labels from an earlier
        # sitting give an estimate of accuracy too. The next model follows at once, and has them.
        finished = [index for index, labels in labelled.items() if labels.finished and is_first]
        if withheld := finished[3::4][:JUDGED_IMAGES]:
            self._learnt_revision = None
        rest = {index: labels for index, labels in labelled.items() if index not in withheld}
        proposer = Proposer.trained(self.folder, rest, self._proposer, self.threads, progress)
        with self._lock:
            if renamings != self._renamings:
                return
            self._proposer, self.model = proposer, next(self._model_numbers)
        for index in withheld:
            with suppress(DataError):
                self.propose(index)
        self._plan_survey()

    def look_ahead(self) -> bool:
        """Propose on one more image, to rank it. False if this model has seen enough."""
        if not self._to_survey:
            return False
        with suppress(DataError):
            self.propose(self._to_survey.pop(0))
        return True

    def _plan_survey(self) -> None:
        # Neighbours are often alike, so a random order finds the odd images sooner.
        shuffled = np.random.default_rng(self.model).permutation(len(self.folder)).tolist()
        stalest = sorted(filter(self._is_open, shuffled), key=lambda i: self.guess(i).model)
        again = [index for index in self.upcoming(_SURVEYED_AGAIN) if index in self._guesses]
        self._to_survey = list(dict.fromkeys(again + stalest[:_SURVEYED_IMAGES]))

    def _is_open(self, index: int) -> bool:
        return not self.work[index].finished and index not in self.folder.faults

    def _note_change(self, index: int) -> None:
        with self._lock:
            if guess := self._guesses.get(index):
                unanswered = guess.proposals.unanswered(self.work[index])
                self._guesses[index] = guess._replace(
                    unanswered=unanswered, doubt=unanswered.doubt()
                )
            self.clock += 1
            self._changed_at[index] = self.clock
