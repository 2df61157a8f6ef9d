"""The steps of training a verifier: what each may see, and what it hands on."""

import attrs
import numpy as np
import pytest

import brfkit
from brfkit.evaluation.matching import FALSE_ALARM, IGNORED
from brfkit.plugin import Block, Patch, Verifier, using_parts
from brfkit.runtime.outcomes import Findings
from brfkit.support.crew import Crew
from brfkit.support.progress import Progress
from brfkit.testing import generated_scenes
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.calibration.calibrate import HeldOut
from brfkit.training.run import Run
from brfkit.training.sampling.image_store import ImageStore
from brfkit.training.settings import ValidationSettings
from brfkit.training.verified import Verified, proposing_geometries
from brfkit.training.verifying.batches import Supply
from brfkit.training.verifying.crops import CropSource
from brfkit.training.verifying.inputs import InputCutter
from brfkit.training.verifying.task import VerifierTask
from brfkit.training.verifying.validation import Validation
from tests.helpers import QUICK

FOLD = 1


@attrs.frozen
class Tiny(Verifier):
    """One dense layer on a few pixels, which looks twice."""

    name = "tiny"

    def fit(self, task):
        return (task.train(Patch(8), [Block(32)], 8000, distinct=2000),) * 2

    def refit(self, task, networks):
        return (task.tune(networks[0], 2000, distinct=1000, strength=1),) * 2


@attrs.frozen
class Training:
    """cascade_folds, fit_images, refit_images: where each step took its samples from."""

    verified: Verified
    detector: brfkit.Detector
    cascade_folds: set
    fit_images: set
    refit_images: set

    def task(self):
        proposer, rng = self.verified.proposer, np.random.default_rng(0)
        return VerifierTask(proposer, self.verified.source, np.arange(4), rng, proposer.workers)


@pytest.fixture(scope="module")
def training():
    data, cascade_folds, images = generated_scenes(12), set(), set()
    fit, draw = Trainer.fit, CropSource.draw

    def spy_on_fit(trainer, *arguments):
        cascade_folds.update(trainer.positives.folds.tolist(), trainer.negatives.folds.tolist())
        return fit(trainer, *arguments)

    def spy_on_draw(*arguments):
        crops, targets = draw(*arguments)
        images.update(crops["image"].tolist())
        return crops, targets

    with using_parts(Tiny), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Trainer, "fit", spy_on_fit)
        patch.setattr(CropSource, "draw", spy_on_draw)
        spec = brfkit.load_spec(QUICK | {"verifier": {"name": "tiny"}, "booster": {"learners": 50}})
        geometries = proposing_geometries(data, spec)
        run = Run.start(spec, ImageStore.for_views(data, geometries, 4), 0, 1, Progress())
        verified = Verified.train(run, geometries, FOLD, headed=False)
        fit_images = images.copy()
        images.clear()
        return Training(verified, verified.finish()[0], cascade_folds, fit_images, images)


def real_weights(network):
    last = network.layers[-1]
    return last.weights * last.scales


def test_neither_cascade_nor_network_learns_from_the_images_that_validate_them(training):
    in_fold = np.equal(training.verified.run.folds, FOLD)
    assert training.verified.proposer.held_out.tolist() == np.flatnonzero(in_fold).tolist()
    assert training.cascade_folds == {1 - FOLD}
    assert training.fit_images == set(np.flatnonzero(~in_fold).tolist())


def test_the_final_networks_are_refitted_on_every_image(training):
    assert training.refit_images == set(range(12))
    (before, _), (after,) = training.verified.networks, training.detector.verification.networks
    assert not np.array_equal(real_weights(before), real_weights(after))


def test_tuning_moves_a_network_according_to_its_strength(training):
    network = training.verified.networks[0]

    def change(strength):
        tuned = training.task().tune(network, 2000, distinct=1000, strength=strength)
        before, after = (own.layers[0].weights.ravel() for own in (network, tuned))
        return 1 - np.corrcoef(before, after)[0, 1]

    assert change(1) > 3 * change(0.1) > 0


def new_batches(training, total, threads):
    """Copies of their inputs, taken while other threads cut the ones to come."""
    proposer, images = training.verified.proposer, np.arange(4)
    given = proposer, training.verified.source, images, proposer.candidates((), images)
    with Crew(threads) as crew:
        supply = Supply(*given, InputCutter(Patch(8)), np.random.default_rng(0), crew)
        return np.array([batch.inputs.copy() for batch in supply.new_batches(total)])


@pytest.mark.parametrize("total", [1, 24, 25, 49])
def test_batches_are_enough_and_new_and_whole_at_any_number_of_threads(training, total):
    batches = new_batches(training, total, 1)
    assert total <= len(batches) < total + 24
    patches = batches.reshape(-1, batches[0, 0].size)
    # A few show only a plain edge, or a part that is hidden.
    assert len({patch.tobytes() for patch in patches}) > 0.99 * len(patches)
    np.testing.assert_array_equal(new_batches(training, total, 3), batches)


@pytest.mark.parametrize("looks", [1, 2])
def test_a_mirrored_look_is_tried_only_if_a_network_looks_twice(training, looks):
    source = training.verified.source
    plain = attrs.evolve(
        training.verified,
        proposer=attrs.evolve(training.verified.proposer, mirrors=False),
        source=attrs.evolve(source, symmetries=np.ones_like(source.symmetries)),
        networks=training.verified.networks[:looks],
    )
    assert plain._mirrored_if_harmless().proposer.mirrors == (looks == 2)


def test_a_later_look_learns_most_from_what_the_earlier_ones_favour(training):
    proposer, images = training.verified.proposer, np.arange(4)
    first, later = (
        proposer.candidates(networks, images) for networks in ((), training.verified.networks[:1])
    )
    assert np.ptp(first.weights) == 0
    assert later.weights[later.scores.argmax()] > later.weights[later.scores.argmin()]


def test_validation_takes_each_class_apart_and_passes_over_ignore_regions():
    boxes = np.array([[0, 0, 20, 20], [30, 0, 50, 20], [60, 0, 80, 20]], float)
    image = np.zeros((50, 100), np.uint8)
    example = brfkit.Example(image, image.shape, boxes, ["a", "a", "b"], [True, False, False])
    found = Findings(boxes, np.zeros(3, int), np.array([3.0, 2, 1]), np.ones(3), 0, 0)
    validation = Validation.of([found], [example], ["a", "b"])
    assert validation.held_out[0].outcomes[0] == IGNORED
    assert validation.average_precision == (1 + 0) / 2


def test_a_class_that_is_hard_to_find_gets_a_lower_threshold():
    def finding(count):
        outcomes = np.append(np.arange(count), [FALSE_ALARM] * 10)
        return HeldOut(np.linspace(4, -4, len(outcomes)), outcomes, 40, 1)

    easy, hard = Validation([finding(40), finding(10)]).calibrations(ValidationSettings())
    assert (easy.slope, easy.offset) == (hard.slope, hard.offset)
    assert 0.1 < hard.threshold < easy.threshold - 0.1
