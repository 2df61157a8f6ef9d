"""The native library on x86-64, through its C interface."""

import math
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import attrs
import numpy as np
import pytest
from PIL import Image

import brfkit
from brfkit.exporters.native import building
from brfkit.exporters.native.exportable import exportable
from brfkit.exporters.native.interface import (
    BAD_ARGUMENT,
    BAD_SIZE,
    SHORT_WORKSPACE,
    TOO_MANY_CANDIDATES,
)
from brfkit.exporters.native.running import Library
from brfkit.features.haar import Haar
from brfkit.plugin import same_detections, using_parts
from tests.export.native_tools import (
    EXAMPLES,
    NO_BOXES,
    NO_PIXELS,
    NO_WORKSPACE,
    Job,
    Machine,
    assert_agrees,
    assert_printed,
    exported_once,
    guarded_program,
    needs,
    output_of,
    run_jobs,
    scene,
)
from tests.runtime.random_models import detector_of, random_image, random_view

pytestmark = needs("gcc", "ar", "readelf")

HAAR = detector_of([random_view(np.random.default_rng(3), Haar())])


@pytest.fixture(scope="module")
def library(verified, tmp_path_factory):
    return exported_once(tmp_path_factory, "default", verified, "model.so")


@pytest.fixture(scope="module")
def program(library, tmp_path_factory):
    return guarded_program(Machine(), tmp_path_factory.mktemp("guarded"), library)


@pytest.fixture(scope="module")
def image():
    return random_image(np.random.default_rng(0), 40, 50, colour=True)


def test_export_checks_itself(library):
    note = (library.parent / "note").read_text()
    assert re.fullmatch(r"Built for x86-64-linux. Checked .* same [1-9]\d+ detections .*", note)


def test_it_needs_nothing_and_shows_only_its_two_functions(library):
    listing = output_of("readelf", "--wide", "--dynamic", "--dyn-syms", library).decode()
    assert "NEEDED" not in listing
    assert sorted(re.findall(r"(?:GLOBAL|WEAK) .* (\S+)\n", listing)) == [
        "model_detect",
        "model_workspace",
    ]
    sections = output_of("readelf", "--wide", "--sections", library).decode()
    assert ".text" in sections and not re.search(r"\.(data|bss|tdata|tbss) ", sections)


def test_it_gives_brfkits_detections_between_guard_pages(program, verified, odd_images):
    assert_agrees(program, verified, odd_images)


@needs("qemu-x86_64-static")
@pytest.mark.parametrize(
    "cpu", ["qemu64", "core2duo", "Nehalem", "SandyBridge", "Haswell", "Haswell,-xsave"]
)
def test_the_default_runs_on_older_processors(program, verified, odd_images, cpu):
    assert_agrees(("qemu-x86_64-static", "-cpu", cpu, *program), verified, odd_images[:6])


def test_bad_arguments_give_error_codes(program, verified, image):
    good, most = Job.of(image), 2**31 - 1
    cases = [
        *(({"nulls": null}, BAD_ARGUMENT) for null in (NO_PIXELS, NO_WORKSPACE, NO_BOXES)),
        *(({"channels": channels}, BAD_ARGUMENT) for channels in (-3, 0, 2, 5, most)),
        *(({"row_bytes": step}, BAD_ARGUMENT) for step in (-150, 0, 149)),
        *(({"threshold": value}, BAD_ARGUMENT) for value in (math.nan, 1.5, math.inf)),
        ({"capacity": -1}, BAD_ARGUMENT),
        *(({"spare_bytes": spare}, SHORT_WORKSPACE) for spare in (-1, -most)),
        *(({side: n}, BAD_SIZE) for side in ("height", "width") for n in (0, -1, 65537, most)),
        ({"height": 20_000, "width": 20_000, "row_bytes": 60_000}, BAD_SIZE),
        ({"height": most, "width": most, "row_bytes": most}, BAD_SIZE),
        ({"height": -most, "width": -most}, BAD_SIZE),
    ]
    results = run_jobs(program, [good._replace(**change) for change, _ in cases], verified.labels)
    assert [count for count, _ in results] == [error for _, error in cases]


def test_the_best_boxes_are_written_and_all_are_counted(program, verified, image):
    good, expected = Job.of(image), verified.detect(image, 0)
    jobs = [good._replace(capacity=3), good._replace(capacity=0)]
    jobs.append(good._replace(capacity=0, nulls=NO_BOXES))
    results = run_jobs(program, jobs, verified.labels)
    assert [count for count, _ in results] == [len(expected)] * 3 and len(expected) > 3
    assert same_detections(results[0][1], expected[:3])


def test_a_larger_workspace_cures_an_overflow(program, verified):
    """This model lets most windows through, which in a large image is too many."""
    image = random_image(np.random.default_rng(0), 800, 800)
    jobs = [Job.of(image, spare_bytes=spare, threshold=0.9) for spare in (0, 100_001, 2**25)]
    results, expected = run_jobs(program, jobs, verified.labels), verified.detect(image, 0.9)
    assert [count for count, _ in results] == [TOO_MANY_CANDIDATES] * 2 + [len(expected)]
    assert len(expected) and same_detections(results[-1][1], expected[: jobs[-1].capacity])


@pytest.mark.parametrize("threshold", [None, 0.7, 1])
def test_thresholds(library, verified, threshold):
    image = scene()
    found = Library(library, verified.labels).detect(image, -1 if threshold is None else threshold)
    assert same_detections(found, verified.detect(image, threshold))
    assert bool(len(found)) == (threshold != 1)


def test_threads_share_it(library, verified, odd_images):
    images = [image for image in odd_images if image.shape[2:] != (4,)] * 8
    shared = Library(library, verified.labels)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(shared.detect, images, [0] * len(images)))
    assert all(
        map(same_detections, found, (verified.detect(image, 0) for image in images), strict=True)
    )


def test_the_c_example(library, verified, tmp_path):
    program = Machine().build(EXAMPLES / "c" / "detect.c", tmp_path, library)
    image = scene()
    Image.fromarray(image).save(tmp_path / "image.pgm")
    content = (tmp_path / "image.pgm").read_bytes().replace(b"\n", b"\n# a comment\n", 1)
    assert_printed(output_of(*program, input=content).decode().splitlines(), verified.detect(image))


def test_two_models_link_into_one_program(tmp_path, monkeypatch):
    """One has Haar's wide planes and gains, and the other the feature of an example plugin."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "plugins" / "pixel-pairs" / "src")
    from brfkit_pixel_pairs import PixelPairs

    rng = np.random.default_rng(3)
    with using_parts(PixelPairs):
        pairs = detector_of([random_view(rng, PixelPairs(), label) for label in "ab"])
    models = {"haar": HAAR, "pairs": pairs}
    archives = [tmp_path / f"{name}.a" for name in models]
    for archive, detector in zip(archives, models.values(), strict=True):
        brfkit.export(detector, archive, 20, 40, target="x86-64-v1")
    (source := tmp_path / "both.c").write_text('#include "haar.h"\n#include "pairs.h"\n')
    options = "-shared", "-nostdlib", "-Wl,-z,defs", "-o", tmp_path / "both.so"
    output_of("gcc", *options, source, "-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive")
    image = random_image(rng, 70, 90, colour=True)
    for name, detector in models.items():
        (tmp_path / f"{name}.so").symlink_to("both.so")
        found = Library(tmp_path / f"{name}.so", detector.labels).detect(image, 0)
        assert len(found) and same_detections(found, detector.detect(image, 0, 20, 40))

    # The same code with slightly wrong data fails the check, though the model finds nothing in the
    # test photograph. It is tried here, where the code need not be compiled again.
    code = output_of("ar", "p", archives[0], "0.o")
    monkeypatch.setattr(building.Build, "_compile", lambda *_: code)
    monkeypatch.setattr(building, "exportable", with_wrong_scales)
    (view,) = HAAR.views
    strict = attrs.evolve(view.cascade, floors=np.full(len(view.cascade), np.inf))
    silent = attrs.evolve(HAAR, views=(attrs.evolve(view, cascade=strict),))
    (folder := tmp_path / "wrong").mkdir()
    with pytest.raises(brfkit.PluginError, match="nothing was written"):
        brfkit.export(silent, folder / "haar.so", 20, 40, target="x86-64-v1")
    assert not list(folder.iterdir())


def with_wrong_scales(*arguments):
    own = exportable(*arguments)
    program = own.model.program._replace(shrinks=own.model.program.shrinks * 1.001)
    return own._replace(model=own.model._replace(program=program))
