"""What native export does before and beside compiling: refusals, the header, and arithmetic."""

import math
import sys
from pathlib import Path

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brfkit
from brfkit.exporters.native import entry, freestanding
from brfkit.exporters.native.companions import companions
from brfkit.exporters.native.interface import prefix_of
from brfkit.exporters.native.targets import PROCESSORS, choose_target
from brfkit.features.hog import Hog
from brfkit.media.tones import ToneRange
from brfkit.plugin import Octaves, pipeline, using_parts
from brfkit.support.oriented import standard_rectangles
from tests.export.native_tools import AWKWARD_LABELS, STRICT, needs, output_of
from tests.runtime.random_models import detector_of, random_view


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        ("m.so", "z80", ", ".join(PROCESSORS)),
        ("m.so", "", "there is no ''"),
        ("m.so", "cortex-m4", r"written as \.a, not \.so"),
        ("m.wasm", "aarch64", r"not \.wasm"),
        ("m.a", "wasm32", r"written as \.wasm"),
        ("m.so", "aarch64-macos", r"written as \.dylib or \.a"),
        ("m.a", "armv7-windows", "does not run windows"),
    ],
)
def test_wrong_targets_are_refused(verified, tmp_path, name, target, message):
    with pytest.raises(brfkit.SpecError, match=message):
        brfkit.export(verified, tmp_path / name, target=target)
    assert not list(tmp_path.iterdir())


def test_a_missing_linker_is_named(verified, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ziglang", None)
    with pytest.raises(brfkit.PluginError, match="pip install ziglang"):
        brfkit.export(verified, tmp_path / "model.so")


@attrs.frozen
class Uncompiled(Hog):
    name = "uncompiled"

    def planes(self, image, cell):
        return Hog().planes(image, cell)

    def kernel(self):
        return None


def test_a_feature_with_no_kernel_is_refused(tmp_path):
    with (
        using_parts(Uncompiled),
        pytest.raises(brfkit.ModelError, match="'uncompiled' has no `ker"),
    ):
        detector = detector_of([random_view(np.random.default_rng(0), Uncompiled())])
        brfkit.export(detector, tmp_path / "model.so")


@given(st.text(min_size=1))
def test_any_file_name_gives_an_identifier(stem):
    assert prefix_of(stem).isascii() and prefix_of(stem).isidentifier()


def test_names_in_other_alphabets_stay_apart():
    assert prefix_of("болт") != prefix_of("винт") and prefix_of("my-parts") == "my_parts"


@needs("gcc", "g++")
@pytest.mark.parametrize("compiler", [("gcc", *STRICT, "-pedantic"), ("g++", *STRICT[1:])])
def test_the_header_holds_labels_as_text_and_maps_tones(verified, tmp_path, compiler):
    tones = ToneRange(2900.5, 41000, 0.1, 0.13)
    detector = attrs.evolve(verified, labels=AWKWARD_LABELS, tones=tones)
    header = companions(detector, Path("a*\n.so"), choose_target(".so", None))[".h"]
    (tmp_path / "model.h").write_bytes(header)
    (tmp_path / "main.c").write_text("""#include <stdio.h>
        #include "model.h"
        int main(void) {
            for (int value = 0; value < 65536; value++) putchar(a___level(value));
            for (int label = 0; label < A___LABEL_COUNT; label++) printf("%s|", a___labels[label]);
            return sizeof(a___box) != 56;
        }""")
    output_of(*compiler, "main.c", "-o", "main", cwd=tmp_path)
    printed = output_of(tmp_path / "main")
    assert printed[:65536] == tones.levels(np.arange(65536)).tobytes()
    assert printed[65536:].decode().split("|") == [*AWKWARD_LABELS, ""]


@given(st.integers(0, 10**7), st.integers(1, 500))
def test_a_workspace_holds_as_many_candidates_as_fit(verified, spare_bytes, side):
    def needs_of(capacity):
        octaves = Octaves(np.empty(0, np.uint8), verified.channels, side, side, 0)
        request = pipeline.Request(0.0, capacity, 1000, 1)
        model = verified.runner.arguments(None, None)
        return pipeline.compiled_workspace_needs(*model, octaves, request)[0]

    size = needs_of(0) + spare_bytes
    capacity = pipeline.capacity_within(size, needs_of(0))
    assert needs_of(capacity) <= size < needs_of(capacity + 1)


@given(st.floats(-700, 700))
def test_exp(value):
    assert abs(freestanding.exp(value) - math.exp(value)) <= 2 * math.ulp(math.exp(value))


@given(st.floats(1e-300, 1e300) | st.integers(0, 2**53).map(float))
def test_sqrt(value):
    assert freestanding.sqrt(value) == math.sqrt(value)


@given(st.floats(allow_nan=False) | st.integers(-99, 99).map(lambda halves: halves / 2))
def test_rounding(value):
    assert (freestanding.rint(value), freestanding.floor(value)) == (
        np.rint(value),
        np.floor(value),
    )


@pytest.mark.parametrize("sides", [(3, 2), (2, 3), (2, 2)])
def test_an_axis_is_standardised_as_in_python(sides):
    for x, y in (1, 0), (2, 1), (1, 1), (1, 2), (0, 1), (0, -1), (1, -2), (1, -1), (2, -1):
        length, breadth, cos, sin = entry._as_axis(*sides, x, y)
        (expected,) = standard_rectangles(
            np.array([[0, 0, *sides, math.degrees(math.atan2(y, x))]])
        )
        assert [length, breadth, math.degrees(math.atan2(sin, cos))] == pytest.approx(expected[2:])
