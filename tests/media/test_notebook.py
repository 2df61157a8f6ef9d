import json
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import attrs

import brfkit
from brfkit.cli.model_summaries import show_model
from brfkit.evaluation.headings import HEADINGS
from brfkit.media import notebook
from brfkit.runtime.streaming import stream
from tests.helpers import relabelled

MARKUP = "<script>"


def test_pages_show_the_figures_and_keep_names_as_text(detector, unseen_scenes):
    model, examples = relabelled(detector, MARKUP), unseen_scenes.examples
    data = brfkit.Dataset.from_arrays(
        *zip(*((e.image, e.boxes) for e in examples), strict=True), MARKUP
    )
    evaluation, (frame,) = brfkit.evaluate(model, data), stream(model.detect, examples[0].image)
    for page, wanted in (
        (notebook.detector_html(model), [f"{model.thresholds[MARKUP]:.3f}"]),
        (notebook.dataset_html(data), [f"<td>{data.counts()[MARKUP]}</td>", "data:image/jpeg"]),
        (notebook.evaluation_html(evaluation, HEADINGS), [f"{evaluation.overall.coco_ap:.3f}"]),
        (frame._repr_html_(), [f"{frame.boxes[0, 0]:.3f}", "data:image/jpeg"]),
    ):
        assert all(text in page for text in (*wanted, "&lt;script&gt;")) and MARKUP not in page
    assert "0 images" in notebook.dataset_html(brfkit.Dataset((), ()))


def test_progress_shows_only_in_a_notebook(monkeypatch):
    assert type(notebook.default_progress()) is brfkit.Progress
    display = Mock()
    ipython = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=1), display=display)
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setattr(notebook, "_REDRAW_SECONDS", 0)
    list(notebook.default_progress().track("abc", MARKUP, 3))
    display.display.assert_called_once()
    (content,), _ = display.display.return_value.update.call_args
    assert content["text/html"] == '<progress value="3" max="3"></progress> &lt;script&gt;'


def test_figures_are_called_held_out_only_if_images_were(detector, capsys):
    record = detector.record
    record["training"]["classes"]["face"]["validation"] = {"objects": 0, "folds": 0}
    unvalidated = attrs.evolve(detector, record_json=json.dumps(record))
    for model in detector, unvalidated:
        show_model(model)
        for text in capsys.readouterr().out, notebook.detector_html(model):
            assert ("from held-out images" in text) == (model is detector)
