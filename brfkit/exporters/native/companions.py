"""The source files that go beside a library: a C header, or an ES module and its types."""

import os
from pathlib import Path
from urllib.parse import quote

import jinja2

from brfkit.exporters.native import interface
from brfkit.exporters.native.targets import Target
from brfkit.plugin import BRFKIT_VERSION, Detector

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def _c_string(text: str) -> str:
    """A literal in ASCII. Octal escapes have a fixed length, and "?" could start a trigraph."""
    codes = text.encode(errors="backslashreplace")
    spelt = (chr(n) if 32 <= n < 127 and n not in b'"\\?' else f"\\{n:03o}" for n in codes)
    return f'"{"".join(spelt)}"'


_TEMPLATES.filters["c_string"] = _c_string


def companions(detector: Detector, path: Path, target: Target) -> dict[str, bytes]:
    """The content of each, by suffix."""
    prefix, verification = interface.prefix_of(path.stem), detector.verification
    values = {
        "version": BRFKIT_VERSION,
        "target": target,
        "prefix": prefix,
        "PREFIX": prefix.upper(),
        "address": f"./{quote(os.fsencode(path.name))}",
        "labels": detector.labels,
        "thresholds": list(detector.thresholds.values()),
        "tones": detector.tones and detector.tones.knots,
        "is_oriented": verification and verification.orientation != "none",
        "c": interface,
    }
    names = ["module.mjs", "module.d.mts"] if target.system == "web" else ["library.h"]
    return {
        name[name.index(".") :]: _TEMPLATES.get_template(f"{name}.jinja").render(values).encode()
        for name in names
    }
