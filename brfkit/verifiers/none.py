"""No verifier, as in the papers."""

from collections.abc import Sequence

import attrs

from brfkit.plugin import Network, Verifier, VerifierTask


@attrs.frozen
class NoVerifier(Verifier):
    """Each class has its own cascade, which is the final judge."""

    name = "none"
    takes_candidates = False

    def fit(self, task: VerifierTask) -> Sequence[Network]:
        return ()
