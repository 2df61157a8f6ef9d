"""A damaged label file gives a data set or a DataError, and never another exception."""

import json
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brfkit.datasets.read import read_dataset
from brfkit.errors import DataError
from tests.readers import formats
from tests.readers.formats import WRITERS, write_set

ODD_TEXT = [
    *(bytes([character]) for character in b"\0\xff\"'<>[]{},;:&*#/\\ \t\r\n.-"),
    *b"nan inf 1e999 -1 0 null true [] {} .. &x; *x !!set \\u0000 \\ud800 1,000".split(),
    "²".encode(),
    b"",
    b"9" * 5000,
    b"[" * 2000,
]
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


def read_or_refuse(folder):
    with suppress(DataError):
        for example in read_dataset(folder):
            assert np.isfinite(example.boxes).all()
            assert (example.boxes[:, 2:] > example.boxes[:, :2])[~example.ignored].all()


@pytest.mark.parametrize("writer", WRITERS)
def test_damaged_text(writer, tmp_path):
    file = write_set(writer, tmp_path)
    tokens = re.findall(rb"[\w.]+|\W", file.read_bytes())
    edit = st.tuples(
        st.integers(0, len(tokens) - 1),
        st.sampled_from([0, 1, 1, 3, len(tokens)]),
        st.sampled_from(ODD_TEXT) | st.binary(max_size=3),
    )

    @settings(max_examples=120)
    @given(st.lists(edit, min_size=1, max_size=3))
    def check(edits):
        damaged = list(tokens)
        for start, length, replacement in edits:
            damaged[start : start + length] = [replacement]
        file.write_bytes(b"".join(damaged))
        read_or_refuse(tmp_path)

    check()


def slots(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@pytest.mark.parametrize(
    "writer",
    [formats.coco, formats.labelme, formats.label_studio, formats.edge_impulse, formats.createml],
)
def test_json_values_of_the_wrong_kind(writer, tmp_path):
    file = write_set(writer, tmp_path)
    whole = file.read_bytes()

    @settings(max_examples=200)
    @given(st.integers(0, len(list(slots(json.loads(whole)))) - 1), JSON_VALUES, st.booleans())
    def check(position, value, remove):
        content = json.loads(whole)
        holder, key = list(slots(content))[position]
        holder[key] = value
        if remove:
            del holder[key]
        file.write_text(json.dumps(content))
        read_or_refuse(tmp_path)

    check()


@pytest.mark.parametrize("name", ["data.yaml", "data.yml"])
def test_yaml_too_damaged_to_recognise_is_named(tmp_path, name):
    formats.write(tmp_path / name, "train: [images\n")
    with pytest.raises(DataError, match=rf"{name}:\d+ is not valid YAML"):
        read_dataset(tmp_path)
