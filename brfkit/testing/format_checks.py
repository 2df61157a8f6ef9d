"""Checks of readers and exporters."""

from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import SkipTest

from brfkit.datasets.reader import Reader
from brfkit.errors import ModelError
from brfkit.exchange import Exporter
from brfkit.testing.failure import require
from brfkit.testing.workbench import trained

_FOREIGN_FILES = {
    "settings.json": b'{"theme": "dark"}',
    "settings.xml": b"<settings/>",
    "settings.yaml": b"theme: dark\n",
    "prices.csv": b"item,price\ntea,3\n",
    "notes.txt": b"Buy tea.\n",
    "noise.bin": bytes(range(256)),
}


def check_declines_foreign_files(reader: Reader) -> None:
    """`recognises` is false for files that hold no labels, and for a folder of them."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        for file, content in _FOREIGN_FILES.items():
            (folder / file).write_bytes(content)
        for path in *sorted(folder.iterdir()), folder:
            require(
                not reader.recognises(path),
                f"`recognises` claims {path.name}, which holds no labels. Every reader is asked "
                "about every path, so look at the content as well as the suffix.",
            )


def check_suffix_can_match(exporter: Exporter) -> None:
    """`suffix` is a dot and a lower-case ending."""
    suffix = getattr(exporter, "suffix", "")
    require(
        suffix and Path(f"model{suffix}").suffix.lower() == suffix,
        f"No file's suffix can be {suffix!r}. Give one dot and a lower-case ending, as in '.onnx'.",
    )


def check_export_repeats(exporter: Exporter) -> None:
    """The default model gives the same bytes twice, unless it is refused with ModelError."""
    try:
        first, second = (exporter.export(trained(None), None, None) for _ in range(2))
    except ModelError as refusal:
        raise SkipTest(f"{exporter.name} cannot hold the default model: {refusal}") from None
    require(
        isinstance(first, bytes) and first == second,
        "`export` must return bytes, and the same ones for the same model. Leave out times and "
        "random names.",
    )


READER_CHECKS = (check_declines_foreign_files,)
EXPORTER_CHECKS = (check_suffix_can_match, check_export_repeats)
