"""Each class here has one mistake that a plugin's author might make."""

import itertools

import attrs
import numpy as np
import pytest

from brfkit.boosters.real_adaboost import RealAdaboost
from brfkit.features.hog import Hog
from brfkit.learners.random_fern import RandomFern
from brfkit.plugin import ROW, Bootstrap, Exporter, PluginError, Reader
from brfkit.testing import ConformanceError, checks_for
from tests.conformance.parts import Tones

MISTAKES = []


def fails(check, lesson):
    def note(cls):
        cls.name = "broken"
        MISTAKES.append(pytest.param(cls, check, lesson, id=cls.__name__))
        return cls

    return note


def run_check(part, name):
    (check,) = (check for check in checks_for(part) if check.name == name)
    check()


@fails("is_documented", "needs a docstring")
@attrs.frozen
class NoDocstring(Tones):
    pass


@fails("is_documented", "Declare `radius` as option")
@attrs.frozen
class PlainField(Tones):
    """Has a docstring."""

    radius: int = 3


@fails("is_frozen", "@attrs.frozen")
@attrs.define
class Mutable(Reader):
    recognises = read = None


@fails("planes_fit_the_grid", "must be uint8 or int32")
@attrs.frozen
class FloatPlanes(Tones):
    def planes(self, image, cell):
        return super().planes(image, cell) / 255


@fails("planes_fit_the_grid", "must add one row or column")
@attrs.frozen
class PlanesOfPixels(Tones):
    def planes(self, image, cell):
        return image


@fails("probes_fit", "count cells, not pixels")
@attrs.frozen
class ProbesInPixels(Tones):
    def probes(self, window, count, rng):
        probes = super().probes(window, count, rng)
        probes[..., ROW] *= window.cell
        return probes


@fails("probes_fit", "gave int64")
@attrs.frozen
class WideProbes(Tones):
    def probes(self, window, count, rng):
        return super().probes(window, count, rng).astype(np.int64)


@fails("inputs_untouched", "changed the image in place")
@attrs.frozen
class HalvesInPlace(Tones):
    def planes(self, image, cell):
        image //= 2
        return super().planes(image, cell)


@fails("shift_moves_responses", "statistics of the whole image")
@attrs.frozen
class NormalisesTheImage(Tones):
    def planes(self, image, cell):
        return super().planes(image * (64 / (image.mean() + 1)), cell)


@fails("crop_scores_as_scan", "the 0 pixels around it that `margin` declares")
@attrs.frozen
class ReadsBeyondItsMargin(Tones):
    def planes(self, image, cell):
        return super().planes(np.pad(image, ((0, 0), (0, 1), (0, 0)), "edge")[:, 1:], cell)


@fails("onnx_matches", "take the floor")
@attrs.frozen
class RoundsUpInOnnx(Tones):
    def onnx_planes(self, image, cell):
        batch = image.op("Unsqueeze", [0])
        means = batch.op("AveragePool", kernel_shape=[cell, cell], strides=[cell, cell])
        return means.op("Ceil").op("Squeeze", [0])


@fails("onnx_matches", "cells in colour")
@attrs.frozen
class SwapsColoursInOnnx(Hog):
    def onnx_planes(self, image, cell):
        return super().onnx_planes(image[:1].join(image[2:], image[1:2]), cell)


@fails("seed_repeats", "Take all randomness from the generator")
@attrs.frozen
class OwnRandomness(Tones):
    def probes(self, window, count, rng):
        return super().probes(window, count, np.random.default_rng())


@fails("saves_and_loads", "nothing else may affect its results")
@attrs.frozen(slots=False, eq=False)
class HiddenState(Tones):
    serials = itertools.count()

    def __attrs_post_init__(self):
        object.__setattr__(self, "mask", next(self.serials) * 16 % 256)

    def planes(self, image, cell):
        return super().planes(image, cell) ^ np.uint8(self.mask)


@fails("splits_fit", "ended after 3")
@attrs.frozen
class RunsOut(RandomFern):
    def splits(self, boosting):
        return itertools.islice(super().splits(boosting), 3)


@fails("leaves_cover_codes", "each of the 32 codes")
@attrs.frozen
class LeafForEachTest(RandomFern):
    def leaves(self, tests):
        return np.arange(tests)


@fails("splits_follow_weights", "again before each split")
@attrs.frozen
class ChoosesInAdvance(RandomFern):
    def splits(self, boosting):
        return itertools.cycle(list(itertools.islice(super().splits(boosting), 8)))


@fails("inputs_untouched", "changed boosting.weights in place")
@attrs.frozen
class TrimsWeights(RandomFern):
    def splits(self, boosting):
        boosting.weights[::2] = 0
        return super().splits(boosting)


@fails("loss_prefers_pure_leaves", "Do not sum")
@attrs.frozen
class SumsItsLoss(RealAdaboost):
    def loss(self, positive, negative):
        return super().loss(positive, negative).sum()


@fails("loss_prefers_pure_leaves", "learners take the lowest")
@attrs.frozen
class GainForLoss(RealAdaboost):
    def loss(self, positive, negative):
        return np.abs(positive - negative)


@fails("empty_leaves_are_finite", "`scores` gave .* add a small constant")
@attrs.frozen
class Unsmoothed(RealAdaboost):
    def scores(self, positive, negative):
        return np.log(positive / negative)


@fails("scores_favour_positives", "must be above 0")
@attrs.frozen
class UpsideDown(RealAdaboost):
    def scores(self, positive, negative):
        return super().scores(negative, positive)


@fails("floor_keeps_positives", "sum_reached_by")
@attrs.frozen
class FloorAtTheMean(RealAdaboost):
    def floor(self, boosting, detection_rate, ends_stage):
        return boosting.positive_sums.mean()


@fails("extend_appends", "changed the cascade")
@attrs.frozen
class ExtendsByRefitting(RealAdaboost):
    def extend(self, task, cascade):
        return self.fit(task, 0.01)


@fails("extend_appends", "survive `extend`")
@attrs.frozen
class ExtendsNothing(RealAdaboost):
    def extend(self, task, cascade):
        return cascade


@fails("inputs_untouched", "changed `positive` in place")
@attrs.frozen
class SmoothsInPlace(RealAdaboost):
    def scores(self, positive, negative):
        positive += self.smoothing
        return super().scores(positive, negative)


@fails("improve_keeps_objects", "return the new one")
@attrs.frozen
class ReturnsNothing(Bootstrap):
    def improve(self, trainer, cascade):
        trainer.keep(trainer.mistakes(cascade))


@fails("finds_objects", "AP of 0.0")
@fails("improve_keeps_objects", "must see the positives")
@attrs.frozen
class SwapsTheClasses(Bootstrap):
    def improve(self, trainer, cascade):
        return trainer.spec.booster.fit(trainer.task(trainer.negatives, trainer.positives), 0.01)


@fails("inputs_untouched", "changed the positives in place")
@attrs.frozen
class MirrorsInPlace(Bootstrap):
    def improve(self, trainer, cascade):
        trainer.positives.values[:] = trainer.positives.values[:, :, ::-1]
        return cascade


@fails("fallback_exists", "Did you mean 'boundary-shift'")
@attrs.frozen
class MisspellsItsFallback(Bootstrap):
    fallback = "boundary_shift"

    def improve(self, trainer, cascade):
        return cascade


@fails("declines_foreign_files", "claims settings.json")
@attrs.frozen
class ClaimsAllJson(Reader):
    read = None

    def recognises(self, path):
        return path.suffix == ".json"


@fails("suffix_can_match", "one dot")
@fails("export_repeats", "must return bytes")
@attrs.frozen
class WritesText(Exporter):
    suffix = "h"

    def export(self, detector, min_size, max_size):
        return "int model;"


@pytest.mark.parametrize(("cls", "check", "lesson"), MISTAKES)
def test_a_mistake_fails_its_check_with_a_lesson(cls, check, lesson):
    with pytest.raises(
        ConformanceError, match=f"The {cls.kind} 'broken' fails {check}. .*{lesson}"
    ):
        run_check(cls(), check)


def test_the_feature_that_the_mistakes_are_made_in_is_sound():
    for check in checks_for(Tones()):
        if check.name != "onnx_matches":
            check()


def test_a_class_in_place_of_an_instance_is_refused():
    with pytest.raises(PluginError, match="Give an instance"):
        checks_for(Tones)
