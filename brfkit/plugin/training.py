"""What learners, boosters and bootstraps need."""

from brfkit.training.boosting.binned_responses import Responses
from brfkit.training.boosting.boosting import Booster, Boosting, Learner, Task, sum_reached_by
from brfkit.training.boosting.samples import Samples
from brfkit.training.boosting.soft_booster import SoftBooster
from brfkit.training.bootstrapping.contract import Bootstrap
from brfkit.training.bootstrapping.retraining import Retraining
from brfkit.training.bootstrapping.trainer import Trainer
from brfkit.training.sampling.mining import Mined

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
