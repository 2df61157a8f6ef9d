"""Models, data sets and results, laid out for people."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import attrs

from brfkit.cli.console import print_table
from brfkit.evaluation.evaluate import Evaluation, Metrics
from brfkit.evaluation.headings import HEADINGS
from brfkit.inspection.models import describe_model
from brfkit.runtime.detector import Detector
from brfkit.text import printable


def show_model(detector: Detector, with_spec: bool = False) -> None:
    model = describe_model(detector)
    classes = model.get("training", {}).get("classes", {})
    rows = []
    for head in model["heads"]:
        summary = classes.get(head["label"], {})
        validation = summary.get("validation") or {}
        rows.append(
            [
                head["label"],
                summary.get("objects"),
                _window(head["window"]),
                f"{head['min_size']:.0f} px",
                head["weak_learners"],
                float(head["calibration"]["threshold"]),
                *map(validation.get, ("precision", "recall", "false_alarms_per_megapixel")),
            ]
        )
    headings = "Label,Objects,Window,From,Learners,Threshold,Precision,Recall,False/MP"
    print_table(headings.split(","), rows)
    if classes:
        print("Precision, recall and false alarms a megapixel are from held-out images.")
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


def _remarks(summary: dict[str, Any]) -> list[str]:
    remarks = []
    if mined := [mining for mining in summary["minings"] if mining["weak_learners"]]:
        reasons = Counter(mining["stopped"] for mining in mined)
        why = "; ".join(f"{count} {reason}" for reason, count in reasons.items())
        found = sum(mining["negatives"] for mining in mined)
        remarks.append(f"mined {found:,} hard negatives in {len(mined)} passes ({why}).")
    if summary["out_of_reach"]:
        remarks.append(f"ignored {summary['out_of_reach']} boxes too small or odd for the window.")
    if summary["share_gated"]:
        remarks.append(
            f"the feature's contrast rule loses {summary['share_gated']:.1%} of positives."
        )
    if not summary["mirrored"]:
        remarks.append("mirror images do not count as this object.")
    if summary["validation"]["ap"] is None:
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
    where = f"{refinement['new_images']} new" if refinement["new_images"] else "original"
    print(
        f"False positives and look-ups are on the {where} images; recall is on the given objects."
    )


def show_saved(path: Path, seconds: float) -> None:
    print(f"Wrote {printable(path)} ({path.stat().st_size / 1000:.0f} kB) after {seconds:.1f} s.")


def show_evaluation(result: Evaluation) -> None:
    named = dict(result.classes) | ({"(all)": result.overall} if len(result.classes) > 1 else {})
    headings = ["Label", *(HEADINGS[name] for name in attrs.fields_dict(Metrics))]
    print_table(headings, [[name, *attrs.astuple(row)] for name, row in named.items()])
    print(
        f"{result.images} images, IoU {result.iou:g}. "
        "Precision, recall, F1 and FP/image are at the operating point."
    )


def show_dataset(data: dict[str, Any]) -> None:
    print(f"{data['images']} images, {data['empty_images']} of them without objects.")
    rows = [
        [
            label,
            info["objects"],
            info["ignored"],
            " / ".join(f"{size:.0f}" for size in info.get("shorter_side", [])) or None,
            " / ".join(f"{shape:.2f}" for shape in info.get("width_to_height", [])) or None,
            _window(info["window"]) if "window" in info else "too few boxes",
            f"{info['reachable']:.0%}" if "window" in info else None,
        ]
        for label, info in data["classes"].items()
    ]
    print_table(
        ["Label", "Objects", "Ignored", "Shorter side", "Width/height", "Window", "Reachable"], rows
    )
    print("Sizes and shapes are least / median / greatest.")
    for problem in data["problems"]:
        print(printable(problem))


def show_plugins(catalogue: dict[str, Any]) -> None:
    sections = [
        (f"{part['kind']} {part['name']} ({part['provider']} {part['version']})", part)
        for part in catalogue["parts"]
    ] + [(f"[{table['name']}]", table) for table in catalogue["settings"]]
    for title, entry in sections:
        print(f"{title}: {entry['doc']}")
        for option in entry["options"]:
            print(f"    {option['name']} = {json.dumps(option['default'])}  ({option['allowed']})")
            print(f"        {option['doc']}")
    print(f"Presets: {', '.join(catalogue['presets'])}")
    for provider, failure in catalogue["failures"].items():
        print(printable(f"The plugin {provider} failed to load: {failure}"))


def _window(window: dict[str, Any]) -> str:
    cell, kind = window["cell"], "colour" if window["channels"] == 3 else "grey"
    return f"{window['columns'] * cell}x{window['rows'] * cell} {kind}"
