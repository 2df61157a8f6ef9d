"""The model file: a safetensors container of each head's arrays, and one of JSON."""

import json
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import safetensors
import safetensors.numpy

from brfkit.arrays import Array
from brfkit.cascade import Cascade
from brfkit.contracts import Feature
from brfkit.errors import DataError, ModelError, PluginError
from brfkit.files import read_bytes, write_atomically
from brfkit.options import build
from brfkit.registry import installed, part_table
from brfkit.runtime.box_regression import BoxRegression
from brfkit.runtime.frame import Frame
from brfkit.runtime.head import Calibration, Head
from brfkit.settings import ScanSettings
from brfkit.version import __version__
from brfkit.window import Window

FORMAT_VERSION = 1
_DESCRIPTION, _CHECKSUM = "brfkit.json", "brfkit.crc32"

Model = tuple[tuple[Head, ...], ScanSettings, dict[str, Any], Array]


class _NewerFormatError(Exception):
    pass


def write_model(
    path: Path,
    heads: Sequence[Head],
    scan: ScanSettings,
    record: Mapping[str, Any],
    fingerprints: Array,
) -> None:
    description = {
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "scan": attrs.asdict(scan),
        "heads": [describe_head(head) for head in heads],
        "record": record,
    }
    arrays = {
        prefix + name: array
        for index, head in enumerate(heads)
        for prefix, part in ((f"{index}.", head.cascade), (f"{index}.box.", head.regression))
        if part is not None
        for name, array in attrs.asdict(part, recurse=False).items()
    }
    write_atomically(path, pack(description, arrays | {"fingerprints": fingerprints}))


def describe_head(head: Head) -> dict[str, Any]:
    feature = head.frame.feature
    return {
        "label": head.label,
        "feature": part_table(feature),
        "feature_package": installed().find(Feature, feature.name).provider,
        "window": attrs.asdict(head.frame.window),
        "min_size": head.min_size,
        "calibration": attrs.asdict(head.calibration),
    }


def pack(description: Mapping[str, Any], arrays: Mapping[str, Array]) -> bytes:
    text = json.dumps(description, allow_nan=False).encode()
    content = {**arrays, _DESCRIPTION: np.frombuffer(text, np.uint8)}
    return safetensors.numpy.save(content | {_CHECKSUM: np.array([_checksum(content)], np.uint32)})


def unpack(content: bytes) -> tuple[Any, dict[str, Array]]:
    arrays = safetensors.numpy.load(content)
    if arrays.pop(_CHECKSUM).tolist() != [_checksum(arrays)]:
        raise ModelError("its checksum is wrong")
    return json.loads(arrays.pop(_DESCRIPTION).tobytes()), arrays


def read_model(path: Path) -> Model:
    try:
        return _assemble(*unpack(read_bytes(path)))
    except DataError as error:
        raise ModelError(str(error)) from None
    except _NewerFormatError as error:
        raise ModelError(
            f"{path} has format version {error}, and brfkit {__version__} reads up to "
            f"{FORMAT_VERSION}. Upgrade brfkit."
        ) from None
    except PluginError as error:
        raise PluginError(f"{path}: {error}") from None
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelError(
            f"{path} is damaged or is not a brfkit model: {cause}. Copy or train it again."
        ) from None


def _checksum(arrays: Mapping[str, Array]) -> int:
    return zlib.crc32(b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays)))


def _assemble(description: Any, arrays: Mapping[str, Array]) -> Model:
    version = description["format_version"]
    if version != FORMAT_VERSION:
        raise _NewerFormatError(version) if version > FORMAT_VERSION else ModelError("bad version")
    heads = tuple(
        _assemble_head(table, arrays, index) for index, table in enumerate(description["heads"])
    )
    if not heads:
        raise ModelError("it has no heads")
    scan = build(ScanSettings, description["scan"], "scan")
    fingerprints = arrays["fingerprints"].astype(np.uint32, casting="no").ravel()
    return heads, scan, dict(description["record"]), fingerprints


def _assemble_head(table: Any, arrays: Mapping[str, Array], index: int) -> Head:
    registry, name = installed(), table["feature"]["name"]
    if all(entry.part.name != name for entry in registry.of_kind(Feature)):
        package = table["feature_package"]
        failure = registry.failures.get(package)
        remedy = f"It failed to load: {failure}" if failure else "Install that package."
        raise PluginError(f"the model needs the feature {name!r} from {package!r}. {remedy}")
    frame = Frame(
        registry.create(Feature, table["feature"]), build(Window, table["window"], "window")
    )
    calibration = build(Calibration, table["calibration"], "calibration")
    cascade = Cascade(*(arrays[f"{index}.{field.name}"] for field in attrs.fields(Cascade)))
    regression = None
    if (probes := arrays.get(f"{index}.box.probes")) is not None:
        regression = BoxRegression(probes, arrays[f"{index}.box.coefficients"])
    return Head(table["label"], frame, cascade, table["min_size"], calibration, regression)
