import attrs

import brfkit
from brfkit.parts.registry import using_parts
from brfkit.plugin import Block, Patch, Verifier
from tests.studies.helpers import read_csv


@attrs.frozen
class Dense(Verifier):
    name = "dense"

    def fit(self, task):
        return [task.train(Patch(12), [Block(32)], 5000)]


def test_a_grid_varies_the_verifier(study, folder):
    study["set"]["validation.keep_verifier"] = "always"
    with using_parts(Dense):
        results = brfkit.compare(
            study | {"grid": {"verifier.name": ["none", "dense"]}}, folder / "out"
        )
        assert not results.failures
        for name, run in zip(("none", "dense"), read_csv(folder / "out/runs.csv"), strict=True):
            spec = brfkit.load_spec(study["spec"], study["set"] | {"verifier.name": name})
            model = brfkit.train(folder / "train", spec)
            assert name in run["variant"]
            assert (model.verification is None) == (name == "none")
            assert float(run["coco_ap"]) == brfkit.evaluate(model, folder / "test").overall.coco_ap
