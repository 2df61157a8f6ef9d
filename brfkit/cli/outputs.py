"""Where commands write: never over what they read, nor over a file that is not brfkit's own."""

from collections.abc import Iterable
from pathlib import Path

from brfkit.datasets.dataset import Dataset
from brfkit.errors import BrfkitError
from brfkit.parts.suffixes import check_model_suffix
from brfkit.support.files import check_writable
from brfkit.support.ownership import OutputKind

# A model is a safetensors file: eight bytes that give the length of a JSON header, then the header.
MODEL = OutputKind.starting("model", rb'.{5}\0{3}\{.*"brfkit\.json":')


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse before the work an output that cannot be written, or that is one of the inputs."""
    check_apart([output], filter(None, inputs))
    check_writable(output)


def check_model_output(output: Path, *inputs: Path | None) -> None:
    check_model_suffix(output)
    check_output(output, *inputs)


def check_replaceable(output: Path, kind: OutputKind, data: Dataset) -> None:
    check_apart([output], [*data.label_files, *(example.name for example in data)])
    kind.check_free(output)


def check_apart(outputs: Iterable[Path], inputs: Iterable[Path | str]) -> None:
    existing = {identity: output for output in outputs if (identity := _identity(output))}
    for identity in filter(None, map(_identity, inputs if existing else ())):
        if identity in existing:
            raise BrfkitError(f"{existing[identity]} is one of the inputs. Write somewhere else.")


def _identity(path: Path | str) -> tuple[int, int] | None:
    """The same for every name and link of a file."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
