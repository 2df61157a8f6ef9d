"""What a bootstrap works with when it improves a finished detector."""

from collections.abc import Sequence

from brfkit.support.arrays import Rng
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.job import Job
from brfkit.training.sampling.samples import Samples
from brfkit.training.sampling.scenes import Scene


class RefiningTrainer(Trainer):
    """It knows the detector's operating point, and looks for mistakes in the new images."""

    def __init__(
        self,
        job: Job,
        scenes: Sequence[Scene],
        positives: Samples,
        rng: Rng,
        new_scenes: Sequence[Scene],
        raw_threshold: float,
    ) -> None:
        super().__init__(job, scenes, positives, rng)
        self._new_scenes, self.cut = new_scenes, raw_threshold

    def _scenes_to_correct(self) -> Sequence[Scene]:
        return self._new_scenes or self._scenes
