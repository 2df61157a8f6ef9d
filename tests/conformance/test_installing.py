"""What users are told when packages clash, fail, or are missing."""

import importlib
import sys
from unittest import SkipTest

import pytest

import brfkit
from brfkit.parts.registry import installed
from brfkit.plugin import using_parts
from brfkit.testing import checks_for
from tests.conformance.parts import Tones
from tests.helpers import QUICK

OFFERS_TONES = """
from brfkit.plugin import hookimpl
from tests.conformance.parts import Tones

@hookimpl
def register_parts():
    return [Tones]
"""
WITH_TONES = QUICK | {"feature": {"name": "tones"}}


@pytest.fixture
def only_installed(tmp_path, monkeypatch):
    """Lay out packages, given as {name: source}, as pip would, in place of the last ones."""
    original_path, folders = list(sys.path), []

    def install(packages):
        folders.append(site := tmp_path / f"site{len(folders)}")
        for name, source in packages.items():
            module = name.replace("-", "_")
            (info := site / f"{module}-1.0.dist-info").mkdir(parents=True)
            (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
            (info / "entry_points.txt").write_text(f"[brfkit]\n{module} = {module}\n")
            (site / f"{module}.py").write_text(source)
            sys.modules.pop(module, None)
        monkeypatch.setattr(sys, "path", [str(site), *original_path])
        importlib.invalidate_caches()
        installed.cache_clear()

    yield install
    installed.cache_clear()


def test_two_providers_of_one_name_are_both_named(only_installed):
    only_installed({"first-tones": OFFERS_TONES, "second-tones": OFFERS_TONES})
    with pytest.raises(brfkit.PluginError, match="first-tones and second-tones each provide"):
        brfkit.load_spec(WITH_TONES)
    assert brfkit.load_spec().feature.name == "hog"


def test_a_plugin_that_fails_to_import_is_reported_and_the_rest_work(only_installed, run):
    only_installed({"faulty": "import absent_library", "good-tones": OFFERS_TONES})
    assert brfkit.load_spec(WITH_TONES).feature == Tones()
    with pytest.raises(brfkit.SpecError, match=r"faulty failed to load .*absent_library"):
        brfkit.load_spec({"feature": {"name": "from-faulty"}})
    _, out, err = run("plugins")
    assert "good-tones" in out
    assert "absent_library" in out + err


def test_a_model_names_the_package_that_it_lacks(only_installed, scenes, tmp_path):
    only_installed({"good-tones": OFFERS_TONES})
    brfkit.train(scenes, WITH_TONES).save(path := tmp_path / "model.brf")
    only_installed({})
    with pytest.raises(brfkit.PluginError, match=r"'tones' from 'good-tones'\. Install"):
        brfkit.load(path)
    only_installed({"good-tones": "import absent_library"})
    with pytest.raises(brfkit.PluginError, match=r"'good-tones'\. It failed .*absent_library"):
        brfkit.load(path)


def test_a_feature_with_no_graph_is_named_on_export(scenes, tmp_path):
    with using_parts(Tones):
        detector = brfkit.train(scenes, WITH_TONES)
        with pytest.raises(brfkit.PluginError, match=r"'tones' cannot be exported.*`onnx_planes`"):
            brfkit.export(detector, tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_a_feature_with_no_graph_skips_the_onnx_check():
    (check,) = (check for check in checks_for(Tones()) if check.name == "onnx_matches")
    with pytest.raises(SkipTest, match="tones has no `onnx_planes`"):
        check()
