"""A simulated user of the labelling page, who corrects its proposals from the true labels."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import brfkit
from benchmarks.measuring import heading, row
from brfkit.evaluation.matching import match
from brfkit.labelling.background import full_model
from brfkit.labelling.session import Session
from brfkit.labelling.shapes import Edit, ImageLabels, Shape, boxes_of

SETS = "bolts", "nuclei", "thermalcars"
ACTIONS = "draw", "accept", "reject", "relabel", "finish"
_CLOSE_ENOUGH = 0.6
"""The IoU with an object from which the user leaves a proposal's box as it is."""
_GROWTH, _LOOK_AHEAD = 1.1, 30
"""To bound the time, the model is retrained only when the boxes have grown by this factor, and
then ranks only this many images. The page does both as often as it can."""


def run(root: Path, names: Sequence[str] = SETS) -> None:
    heading(
        "Set",
        "Boxes",
        f"Actions ({', '.join(ACTIONS)})",
        "Images finished",
        "Boxes labelled",
        "AP",
        "AP, fully labelled",
    )
    for name in names:
        truth, test = (brfkit.read_dataset(root / "wide" / name / s) for s in ("train", "test"))
        boxes = sum(truth.counts().values())
        with tempfile.TemporaryDirectory() as folder:
            session, actions = simulate(truth, Path(folder), boxes // 3)
            assisted = full_model(session, brfkit.Progress())
        detectors = assisted, brfkit.train(truth, threads=1)
        finished = sum(labels.finished for labels in session.work.labelled().values())
        row(
            name,
            boxes,
            f"{actions.total()} ({', '.join(str(actions[each]) for each in ACTIONS)})",
            f"{finished} of {len(truth)}",
            sum(session.work.counts().values()),
            *(f"{brfkit.evaluate(each, test, threads=1).overall.ap:.3f}" for each in detectors),
        )


def simulate(truth: brfkit.Dataset, folder: Path, budget: int) -> tuple[Session, Counter[str]]:
    """Label copies of the images in an empty folder, with at most `budget` actions."""
    objects = []
    for index, example in enumerate(truth):
        shutil.copy(example.name, folder / f"{index:06}{Path(example.name).suffix}")
        # The page draws upright boxes only.
        shapes = ImageLabels.of(example).of_kind("object")
        objects.append([Shape(shape.kind, shape.label, shape.box) for shape in shapes])
    session = Session(folder, threads=1)
    session.load()
    return session, Counter(islice(_work_through(session, objects), budget))


def _work_through(session: Session, objects: Sequence[list[Shape]]) -> Iterator[str]:
    """Do one action at a time on the image that the page would bring up, and name it."""
    learnt_from = 0
    while upcoming := session.upcoming(1):
        index = upcoming[0]
        while not session.work[index].finished:
            boxes = sum(session.work.counts().values())
            is_between_images = session.work[index].is_blank
            is_due = not learnt_from or (is_between_images and boxes >= _GROWTH * learnt_from)
            if session.has_news and is_due:
                # As on the page, labelling goes on if there is too little to learn from.
                with suppress(brfkit.DataError):
                    session.learn(brfkit.Progress())
                learnt_from = boxes
                for _ in range(_LOOK_AHEAD):
                    session.look_ahead()
                if is_between_images:
                    break
            session.propose(index)
            action, edit = _next_action(session, index, objects[index])
            session.edit(index, edit)
            yield action


def _next_action(session: Session, index: int, objects: list[Shape]) -> tuple[str, Edit]:
    """One drag, click or key. Drawing an object hides a loose proposal on it, as on the page."""
    shown, drawn = session.guess(index).unanswered.likely(), session.work[index].of_kind("object")
    nothing = boxes_of([])
    (boxed,) = match(boxes_of(drawn), boxes_of(objects), nothing, [_CLOSE_ENOUGH])
    left = [shape for position, shape in enumerate(objects) if position not in boxed]
    (met,) = match(shown.boxes, boxes_of(left), nothing, [_CLOSE_ENOUGH])
    for position, shape in enumerate(left):
        if position not in met:
            return "draw", Edit((shape,))
    proposed = [
        Shape("object", label, box)
        for label, box in zip(shown.labels.tolist(), shown.boxes, strict=True)
    ]
    right = [proposal for proposal, position in zip(proposed, met, strict=True) if position >= 0]
    for proposal, position in zip(proposed, met, strict=True):
        if position >= 0 and proposal.label != left[position].label:
            return "relabel", Edit((Shape("object", left[position].label, proposal.box),))
    # The page can finish an image with its proposals or without, so the fewer kind is answered.
    wrong = [proposal for proposal, position in zip(proposed, met, strict=True) if position < 0]
    if right and len(right) < len(wrong):
        return "accept", Edit((right[0],))
    if right and wrong:
        return "reject", Edit((Shape("rejected", "", wrong[0].box),))
    return "finish", Edit(tuple(right), finished=True)
