"""What the server tells the page, as JSON values."""

import os
from typing import Any

import attrs

from brfkit.labelling.background import Background, Task
from brfkit.labelling.proposals import SAME_OBJECT
from brfkit.labelling.proposer import BOXES_TO_START
from brfkit.labelling.session import Session

_UPCOMING, _PROBLEMS_SHOWN = 24, 50


def describe_folder(session: Session) -> dict[str, Any]:
    folder = session.folder
    return {
        "name": folder.root.name,
        "images": folder.names,
        "boxesToStart": BOXES_TO_START,
        "sameObjectIou": SAME_OBJECT,
    }


def describe_image(session: Session, index: int) -> dict[str, Any]:
    # The clock is read first, so that an answer never seems newer than it is.
    clock, labels, guess = session.clock, session.work[index], session.guess(index)
    proposals = guess.unanswered
    columns = proposals.boxes.tolist(), proposals.labels.tolist(), proposals.confidences.tolist()
    return {
        "clock": clock,
        "row": _row(session, index),
        "finished": labels.finished,
        "shapes": [attrs.asdict(shape) for shape in labels.shapes],
        "model": guess.model,
        "proposals": [
            {"kind": "proposal", "label": label, "box": box, "confidence": confidence}
            for box, label, confidence in zip(*columns, strict=True)
        ],
    }


def describe_status(background: Background, since: int) -> dict[str, Any]:
    """Everything but the boxes. Of the images, it lists only those changed after `since`."""
    session, model_file = background.session, background.model_file
    loaded, (clock, changed) = session.loaded.is_set(), session.changed_since(since)
    faults = dict(session.folder.faults)
    problems = [f"{fault} It is passed over." for fault in faults.values()]
    problems += [f"{link} leads out of the folder." for link in session.folder.outside[:5]]
    problems += session.work.problems
    return {
        "clock": clock,
        "loaded": loaded,
        "changed": [_row(session, index) for index in changed],
        "unreadable": list(faults),
        "problems": [without_root(each, session) for each in problems[:_PROBLEMS_SHOWN]],
        "classes": list(session.work.counts().items()),
        "upcoming": session.upcoming(_UPCOMING),
        "model": session.model,
        "accuracy": session.accuracy()._asdict(),
        "warming": background.warming.running,
        "learning": _task(background.learning),
        "saving": _task(background.saving) | {"file": model_file and model_file.name},
    }


def without_root(message: str, session: Session) -> str:
    """The message with its paths starting from the folder, to fit a narrow panel."""
    return message.replace(f"{session.folder.root}{os.sep}", "")


def _row(session: Session, index: int) -> dict[str, Any]:
    labels = session.work[index]
    return {
        "index": index,
        "state": "finished" if labels.finished else "new" if labels.is_blank else "started",
        "objects": len(labels.of_kind("object")),
        "proposed": len(session.guess(index).unanswered.likely()),
    }


def _task(task: Task) -> dict[str, Any]:
    return {name: getattr(task, name) for name in ("running", "activity", "error", "notes")}
