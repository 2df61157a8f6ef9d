"""What training and refining made, laid out for people."""

import json
from collections import Counter
from typing import Any

from brfkit.cli.console import print_table
from brfkit.inspection.models import describe_model
from brfkit.runtime.detector import Detector
from brfkit.support.text import printable


def show_model(detector: Detector, with_spec: bool = False) -> None:
    model = describe_model(detector)
    classes = model.get("training", {}).get("classes", {})
    rows = []
    for label, threshold in detector.thresholds.items():
        views = [view for view in model["views"] if view["label"] in (label, None)]
        summary = classes.get(label, {})
        validation = summary.get("validation") or {}
        rows.append(
            [
                label,
                summary.get("objects"),
                views_text(views),
                f"{min(view['min_size'] for view in views):.0f} px",
                " + ".join(str(view["weak_learners"]) for view in views),
                float(threshold),
                *map(validation.get, ("precision", "recall", "false_alarms_per_megapixel")),
            ]
        )
    headings = "Label,Objects,Window,From,Learners,Threshold,Precision,Recall,False/MP"
    print_table(headings.split(","), rows)
    if any(summary["validation"].get("folds") != 0 for summary in classes.values()):
        print("Precision, recall and false alarms per megapixel are from held-out images.")
    print(_verifier_text(detector, model.get("training", {}).get("verifier")))
    for label, summary in classes.items():
        for remark in _remarks(summary):
            print(printable(f"{label}: {remark}"))
    for refinement in model.get("refinements", []):
        print(printable(f"Since refined by {refinement['bootstrap']['name']}:"))
        show_refinement(refinement)
    if with_spec and "spec" in model:
        packages = ", ".join(" ".join(package) for package in model["plugins"].items())
        print(printable(f"Trained with seed {model['seed']} by {packages}."))
        for name, table in model["spec"].items():
            options = ", ".join(f"{key} = {json.dumps(value)}" for key, value in table.items())
            print(printable(f"[{name}] {options}"))


def _verifier_text(detector: Detector, reason: str | None) -> str:
    because = f", because {reason}." if reason else "."
    if (verification := detector.verification) is None:
        return f"The model has no verifier{because}"
    sizes = ", then ".join(f"{look.network.patch.size} px" for look in verification.looks)
    angles = "" if verification.orientation == "none" else " and gives an angle"
    return (
        f"The model has a verifier{because} One cascade proposes for all classes, and the verifier "
        f"looks at each candidate at {sizes}{angles}."
    )


def _remarks(summary: dict[str, Any]) -> list[str]:
    """What to say of one class's training, each to follow its label and a colon."""
    remarks = []
    if mined := [mining for mining in summary.get("minings", []) if mining["weak_learners"]]:
        reasons = Counter(mining["stopped"] for mining in mined)
        why = "; ".join(f"{count} {reason}" for reason, count in reasons.items())
        found = sum(mining["negatives"] for mining in mined)
        remarks.append(f"mined {found:,} hard negatives in {len(mined)} passes ({why}).")
    if summary.get("out_of_reach"):
        remarks.append(
            f"{summary['out_of_reach']} boxes fit no window in size or shape, and were not learnt."
        )
    if summary.get("share_gated"):
        remarks.append(
            f"{summary['share_gated']:.1%} of positives have too little contrast for this feature."
        )
    if not summary["mirrored"]:
        remarks.append("mirror images do not count as this object.")
    if summary.get("turned"):
        remarks.append("quarter or half turns of it count as this object too.")
    if "partial_images" in summary and "presumed" not in summary:
        remarks.append("no image was held out. Evaluate on fully labelled ones for figures.")
    elif summary["validation"].get("folds") == 0:
        remarks.append("one example leaves nothing to validate on.")
    elif "partial_images" in summary:
        remarks.append(
            f"{summary['presumed']} unlabelled look-alikes were taken for objects. Precision and "
            "false alarms come only from fully labelled images."
        )
    elif not summary["validation"]["objects"]:
        remarks.append("the held-out images show none of it.")
    elif summary["validation"]["ap"] is None:
        checked = summary["validation"]["false_alarms_per_megapixel"] is not None
        remarks.append(
            "crops give no precision, so the threshold is bounded by false alarms."
            if checked
            else "false alarms were not measured. That needs at least two negative images."
        )
    return remarks


def show_refinement(refinement: dict[str, Any]) -> None:
    rows = [
        [label, moment, *figures.values()]
        for label, moments in refinement["classes"].items()
        for moment, figures in moments.items()
    ]
    print_table(
        ["Label", "", "False positives", "Recall", "Weak learners", "Look-ups a window"], rows
    )
    # A model that an earlier release refined has only the table.
    if counted := refinement.get("images_counted"):
        kind = "new" if refinement["new_images"] else "original"
        print(
            f"False positives and look-ups are on {counted['false_positives']} {kind} images. "
            f"Recall is on {counted['recall']} of the given images with objects."
        )
    results, fallback = refinement.get("results", {}), refinement.get("fallback")
    reasons = {
        "unchanged": "The new images hold nothing to learn, so these are unchanged",
        "gentler": f"The strategy would have lost objects, so {fallback} was used for",
    }
    for result, reason in reasons.items():
        if labels := [label for label, own in results.items() if own == result]:
            print(printable(f"{reason}: {', '.join(labels)}."))


def views_text(views: list[dict[str, Any]]) -> str:
    """The windows of a class, as in "32x16, 16x32 grey". They all have the same channels."""
    *others, last = (view["window"] for view in views)
    return ", ".join([*map(_size_text, others), window_text(last)])


def window_text(window: dict[str, Any]) -> str:
    return f"{_size_text(window)} {'colour' if window['channels'] == 3 else 'grey'}"


def _size_text(window: dict[str, Any]) -> str:
    return f"{window['columns'] * window['cell']}x{window['rows'] * window['cell']}"
