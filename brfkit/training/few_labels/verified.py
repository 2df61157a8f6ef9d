"""A detector with a verifier, from few boxes or from images that are only partly labelled.

Unlike the usual training, it holds no image out, and it makes more of each object by turning it.
"""

from collections.abc import Sequence

import attrs
import numpy as np

from brfkit.model.calibration import Calibration
from brfkit.model.verification import Network
from brfkit.runtime.detector import Detector
from brfkit.training.few_labels.proposing import lenient_views, scarcity, within_budget
from brfkit.training.few_labels.short_task import ShortTask
from brfkit.training.few_labels.unlabelled import WaryProposer
from brfkit.training.run import Run
from brfkit.training.verified import angles_to_learn, checked, proposing_run
from brfkit.training.verifying.crops import CropSource
from brfkit.training.verifying.proposer import Proposer
from brfkit.training.verifying.symmetries import IS_MIRRORED

_LEAST_SYMMETRY = 0.35
"""A few objects cannot show that their class has an upright, and turned copies help even if it has.
So each quarter turn and mirror image is shown at least this often, against 1 for the original."""
_THRESHOLD = 0.75
"""Networks that have seen few backgrounds are too sure of new ones. F1 was highest between 0.7 and
0.8 with nine boxes, and at 0.5 most of the labelling page's actions were rejections."""


def with_verifier(
    run: Run, effort: float, headed: bool = False, earlier: Detector | None = None
) -> Detector:
    """Its scores are the networks' own, with no calibration. No image may be a crop.

    effort: as for `ShortTask`. headed: as for `Truths.of`.
    earlier: a detector whose networks go on learning, if they suit these labels and channels.
    """
    run = proposing_run(run)
    data, spec, scan = run.store.data, run.spec, run.scan
    scenes = run.scenes(data.labels)
    turned, orientation = angles_to_learn(data, headed)
    images, views = np.arange(len(data)), lenient_views(run, scenes)
    parts = run.store, data.labels, views, scan, orientation, images[:0], run.workers
    views = within_budget(Proposer(*parts), scenes)
    proposer = attrs.evolve(WaryProposer(*parts, scenes=scenes), views=views)

    source, rng = _source(run, turned, headed), run.stream.rng("verifier")
    task = ShortTask(proposer, source, images, rng, run.workers, effort)
    networks = _networks_of(earlier, task, data.labels) or spec.verifier.fit(task)
    networks = checked(spec.verifier.refit(task, checked(networks, task, spec)), task, spec)
    calibrations = (Calibration(threshold=_THRESHOLD),) * len(data.labels)
    return attrs.evolve(proposer.detector(networks), calibrations=calibrations)


def _networks_of(earlier: Detector | None, task: ShortTask, labels: Sequence[str]) -> list[Network]:
    """Its networks, or none if they cannot learn from this task."""
    if earlier is None or earlier.verification is None or earlier.labels != tuple(labels):
        return []
    networks = [look.network for look in earlier.verification.looks]
    forms = {(own.patch.channels, own.shapes[-1][1]) for own in networks}
    return networks if forms == {(task.channels, task.outputs)} else []


def _source(run: Run, turned: set[str], headed: bool) -> CropSource:
    """As usual, but with more turned and mirrored copies of classes that have few objects."""
    data, mirror = run.store.data, run.spec.samples.mirror
    source = CropSource.of(run.store, turned, headed, mirror)
    least = [_LEAST_SYMMETRY * scarcity(count) for count in data.counts().values()]
    allowed = ~IS_MIRRORED | (mirror is not False and not headed)
    return attrs.evolve(source, symmetries=source.symmetries.clip(np.outer(least, allowed)))
