"""Data sets, evaluations and plugins, laid out for people."""

import json
from operator import attrgetter
from pathlib import Path
from typing import Any

from brfkit.cli.console import print_table
from brfkit.cli.model_summaries import views_text
from brfkit.evaluation.evaluate import Evaluation
from brfkit.evaluation.headings import HEADINGS
from brfkit.support.text import printable


def show_saved(path: Path, seconds: float) -> None:
    print(f"Wrote {printable(path)} ({path.stat().st_size / 1000:.0f} kB) after {seconds:.1f} s.")


def show_evaluation(result: Evaluation) -> None:
    named = dict(result.classes) | ({"(all)": result.overall} if len(result.classes) > 1 else {})
    headings = ["Label", *(HEADINGS[name] for name in result.figures)]
    figures_of = attrgetter(*result.figures)
    print_table(headings, [[name, *figures_of(row)] for name, row in named.items()])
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
            views_text(info["views"]) if "window" in info else "too few boxes",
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
