"""Filling the HTML templates. A page needs no other file, and runs no script."""

import base64
import os
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from brfkit.evaluation.headings import HEADINGS
from brfkit.studies.keys import versions
from brfkit.studies.plots import TITLES
from brfkit.support.text import printable

_FORMATS = {
    "objects": ",.0f",
    "train_seconds": ",.1f",
    "scan_ms": ",.2f",
    "lookups_per_window": ",.1f",
}


def render(template: str, **values: Any) -> bytes:
    page = _environment().get_template(template)
    return page.render(versions=versions(), **values).encode()


def _figure(value: float | None, name: str = "") -> str:
    if value is None:
        return "-"
    if name == "model_bytes":
        return f"{value / 1000:,.0f}"
    return format(value, _FORMATS.get(name, ".3f"))


def _data_uri(content: str | bytes, kind: str) -> str:
    raw = content.encode() if isinstance(content, str) else content
    return f"data:image/{kind};base64,{base64.b64encode(raw).decode()}"


def _finalise(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("brfkit.studies"),
        autoescape=True,
        finalize=_finalise,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _figure, "data_uri": _data_uri, "basename": os.path.basename}
    environment.globals |= {"headings": HEADINGS, "plot_titles": TITLES}
    return environment
