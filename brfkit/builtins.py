"""brfkit's own parts, offered through the same hook as anyone's."""

from brfkit.boosters.real_adaboost import RealAdaboost
from brfkit.bootstrap.full_retrain import FullRetrain
from brfkit.bootstrap.none import NoBootstrap
from brfkit.features.hog import Hog
from brfkit.learners.random_fern import RandomFern
from brfkit.plugin import Part, hookimpl
from brfkit.readers.coco import Coco
from brfkit.readers.voc import Voc


@hookimpl
def register_parts() -> list[type[Part]]:
    return [Hog, RandomFern, RealAdaboost, FullRetrain, NoBootstrap, Coco, Voc]
