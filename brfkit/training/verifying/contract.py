"""The contract of a verifier."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from brfkit.model.verification import Network
from brfkit.parts.part import Part
from brfkit.parts.registry import installed
from brfkit.training.verifying.task import VerifierTask


class Verifier(Part, ABC):
    """Takes the cascade's candidates, and gives each a class, a score and a better box."""

    kind = "verifier"

    takes_candidates: ClassVar[bool] = True
    """If not, the cascade is the final judge and `fit` is never called."""

    @abstractmethod
    def fit(self, task: VerifierTask) -> Sequence[Network]:
        """The network of each look, in order. One network may look several times."""

    def refit(self, task: VerifierTask, networks: Sequence[Network]) -> Sequence[Network]:
        """What `fit` gave, after it has also learnt from images that it has not seen.

        Those are the held-out images at the end of training, and the new ones in refining. Scores
        are not calibrated again in training, so they should keep their meaning.
        """
        return networks


def verifier_named(name: str, **options: Any) -> Verifier:
    """An installed verifier, as a spec would give it, for another to build on."""
    return installed().create(Verifier, {"name": name, **options})
