"""Writes docs/options.md from the built-in parts and settings: python docs/make_options.py"""

import json
from itertools import groupby
from pathlib import Path
from typing import Any

from brfkit.inspection.plugins import describe_plugins

PAGE = Path(__file__).with_name("options.md")
_INTRODUCTION = """\
# Options

The built-in parts and settings, with their defaults. `brfkit plugins` shows these and those of
installed [plugins](plugins.md). `python docs/make_options.py` writes this page from the source.

Give an option in a spec's table, as `bits = 7` under `[learner]`, or as `--set learner.bits=7`.
The `name` in the tables `feature`, `learner`, `booster`, `bootstrap` and `verifier`
chooses the part. Readers,
exporters and importers are chosen by the file."""


def page() -> str:
    described = describe_plugins()
    built_in = [part for part in described["parts"] if part["provider"] == "brfkit"]
    blocks = [_INTRODUCTION]
    for kind, parts in groupby(built_in, lambda part: part["kind"]):
        blocks += [f"## {kind.capitalize()}s", *map(_section, parts)]
    blocks += ["## Settings", *map(_section, described["settings"])]
    return "\n\n".join(blocks) + "\n"


def _section(entry: dict[str, Any]) -> str:
    lines = [f"### `{entry['name']}`", "", entry["doc"]]
    if entry["options"]:
        lines += ["", "| Option | Default | Allowed | Meaning |", "|---|---|---|---|"]
    for option in entry["options"]:
        default = json.dumps(option["default"])
        lines.append(
            f"| `{option['name']}` | `{default}` | {option['allowed']} | {option['doc']} |"
        )
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
