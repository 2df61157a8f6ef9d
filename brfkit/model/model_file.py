"""The model file: a safetensors container, in which one more array holds the rest as JSON."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import safetensors
import safetensors.numpy

from brfkit.errors import DataError, ModelError, PluginError
from brfkit.media.tones import ToneRange
from brfkit.model.box_regression import BoxRegression
from brfkit.model.calibration import Calibration
from brfkit.model.cascade import Cascade
from brfkit.model.feature import Feature
from brfkit.model.frame import Frame
from brfkit.model.migration import migrated
from brfkit.model.model import Model
from brfkit.model.scan_settings import ScanSettings
from brfkit.model.stored_features import create_feature, describe_feature
from brfkit.model.stored_verification import (
    assemble_verification,
    describe_verification,
    verification_arrays,
)
from brfkit.model.view import View
from brfkit.model.window import Window
from brfkit.parts.options import build
from brfkit.support.arrays import Array
from brfkit.support.files import read_bytes, write_atomically
from brfkit.version import __version__

FORMAT_VERSION = 2
_DESCRIPTION, _CHECKSUM = "brfkit.json", "brfkit.crc32"


class _NewerFormatError(Exception):
    pass


def write_model(path: Path, model: Model) -> None:
    description = {"format_version": FORMAT_VERSION, "written_by": __version__, **describe(model)}
    write_atomically(path, pack(description | {"record": model.record}, model_arrays(model)))


def model_arrays(model: Model) -> dict[str, Array]:
    """All of a model's arrays, by their names in the file."""
    arrays = {
        prefix + name: array
        for index, view in enumerate(model.views)
        for prefix, part in ((f"{index}.", view.cascade), (f"{index}.box.", view.regression))
        if part is not None
        for name, array in attrs.asdict(part, recurse=False).items()
    }
    return arrays | verification_arrays(model.verification) | {"fingerprints": model.fingerprints}


def describe(model: Model) -> dict[str, Any]:
    """All of a model but its arrays and its record, as values that JSON can hold."""
    return {
        "classes": [
            {"label": label, "calibration": attrs.asdict(calibration)}
            for label, calibration in zip(model.labels, model.calibrations, strict=True)
        ],
        "feature": describe_feature(model.feature),
        "views": [
            {
                "label": view.label,
                "window": attrs.asdict(view.frame.window),
                "min_size": view.min_size,
            }
            for view in model.views
        ],
        "scan": attrs.asdict(model.scan),
        "tones": attrs.asdict(model.tones) if model.tones else None,
        "verifier": describe_verification(model.verification),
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
    except (
        safetensors.SafetensorError,
        ValueError,
        LookupError,
        TypeError,
        RecursionError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise ModelError(
            f"{path} is damaged or is not a brfkit model: {cause}. Copy or train it again."
        ) from None


def _checksum(arrays: Mapping[str, Array]) -> int:
    return zlib.crc32(b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays)))


def _assemble(description: Any, arrays: Mapping[str, Array]) -> Model:
    version = description["format_version"]
    if version > FORMAT_VERSION:
        raise _NewerFormatError(version)
    description = migrated(description, FORMAT_VERSION)
    feature, classes = create_feature(description["feature"]), description["classes"]
    tones = description["tones"]
    return Model(
        tuple(table["label"] for table in classes),
        tuple(build(Calibration, table["calibration"], "calibration") for table in classes),
        tuple(
            _assemble_view(table, feature, arrays, index)
            for index, table in enumerate(description["views"])
        ),
        build(ScanSettings, description["scan"], "scan"),
        assemble_verification(description["verifier"], arrays),
        tones=None if tones is None else build(ToneRange, tones, "tones"),
        record_json=json.dumps(dict(description["record"])),
        fingerprints=arrays["fingerprints"].astype(np.uint32, casting="no").ravel(),
    )


def _assemble_view(table: Any, feature: Feature, arrays: Mapping[str, Array], index: int) -> View:
    frame = Frame(feature, build(Window, table["window"], "window"))
    cascade = Cascade(*(arrays[f"{index}.{field.name}"] for field in attrs.fields(Cascade)))
    regression = None
    if (probes := arrays.get(f"{index}.box.probes")) is not None:
        regression = BoxRegression(probes, arrays[f"{index}.box.coefficients"])
    return View(table["label"], frame, cascade, table["min_size"], regression)
