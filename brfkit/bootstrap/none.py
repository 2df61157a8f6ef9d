"""No bootstrapping: the baseline that the others are measured against."""

import attrs

from brfkit.plugin import Bootstrap, Cascade, Trainer


@attrs.frozen
class NoBootstrap(Bootstrap):
    """Keep the first fit as it is."""

    name = "none"

    def improve(self, trainer: Trainer, cascade: Cascade) -> Cascade:
        return cascade
