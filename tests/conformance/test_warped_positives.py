import attrs
import numpy as np

import brfkit
from brfkit.plugin import Bootstrap, using_parts
from brfkit.testing import example_trainer
from tests.conformance.parts import Tones
from tests.helpers import QUICK


def test_each_call_gives_new_copies_and_strain_makes_them_harder():
    trainer = example_trainer(Tones())
    cascade = trainer.fit(0.02)
    first, second, strained = (trainer.warped_positives(strain) for strain in (1, 1, 6))
    assert len(first) == len(trainer.positives)
    assert not np.array_equal(first.values, second.values)
    assert np.median(strained.totals(cascade)) < 0.9 * np.median(first.totals(cascade))


def test_a_fold_warps_only_its_own_objects():
    def tones(samples):
        return set(np.unique(samples.values).tolist())

    seen = []

    @attrs.frozen
    class Spy(Bootstrap):
        name = "spy"

        def improve(self, trainer, cascade):
            seen.append((tones(trainer.warped_positives()), tones(trainer.positives)))
            return cascade

    # Each image has a tone of its own, which tells where a sample came from.
    images = [np.full((90, 90), 20 * index, np.uint8) for index in range(8)]
    data = brfkit.Dataset.from_arrays(images, [[(30, 30, 60, 60)]] * 8)
    spec = QUICK | {"feature": {"name": "tones"}, "bootstrap": {"name": "spy"}}
    samples = QUICK["samples"] | {"degraded": 0}
    with using_parts(Tones, Spy):
        brfkit.train(data, spec | {"booster": {"learners": 2}, "samples": samples})
    assert sorted(len(stored) for _, stored in seen) == [4, 4, 8]
    assert all(warped == stored for warped, stored in seen)
