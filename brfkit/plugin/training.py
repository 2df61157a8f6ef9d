"""What learners, boosters and bootstraps need."""

from brfkit.training.boosting.boosting import Boosting, Responses, Task, sum_reached_by
from brfkit.training.boosting.soft_booster import SoftBooster
from brfkit.training.contracts import Booster, Bootstrap, Learner
from brfkit.training.retraining import Retraining
from brfkit.training.sampling.mining import Mined
from brfkit.training.sampling.samples import Samples
from brfkit.training.trainer import Trainer

__all__ = [
    "Booster",
    "Boosting",
    "Bootstrap",
    "Learner",
    "Mined",
    "Responses",
    "Retraining",
    "Samples",
    "SoftBooster",
    "Task",
    "Trainer",
    "sum_reached_by",
]
