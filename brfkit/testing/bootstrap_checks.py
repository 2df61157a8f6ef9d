"""Checks of a bootstrap strategy."""

from brfkit.errors import suggest
from brfkit.model.cascade import Cascade
from brfkit.parts.registry import installed
from brfkit.testing.comparing import untouched
from brfkit.testing.failure import require
from brfkit.testing.workbench import example_trainer
from brfkit.training.bootstrapping.contract import Bootstrap

_EFFORT = 0.01
_LEAST_KEPT = 0.8


def check_improve_keeps_objects(bootstrap: Bootstrap) -> None:
    """`improve`, which refining calls, gives a cascade that still passes the objects."""
    trainer = example_trainer(bootstrap)
    positives = trainer.positives
    improved = bootstrap.improve(trainer, trainer.fit(_EFFORT))
    require(
        isinstance(improved, Cascade),
        f"`improve` gave {type(improved).__name__}. Cascades never change, so return the new one.",
    )
    kept = positives.survive(improved).mean()
    require(
        kept >= _LEAST_KEPT,
        f"Only {kept:.0%} of the positives survive the cascade from `improve`. Whatever is fitted "
        "to the mistakes must see the positives too.",
    )


def check_inputs_untouched(bootstrap: Bootstrap) -> None:
    """The stored samples, which validation folds can share, are not written to."""
    trainer = example_trainer(bootstrap)
    stored = {"the positives": trainer.positives.values, "the negatives": trainer.negatives.values}
    with untouched("`train`", stored):
        bootstrap.train(trainer)


def check_fallback_exists(bootstrap: Bootstrap) -> None:
    """`fallback` is None or an installed bootstrap. Refining would find that out only late."""
    names = {bootstrap.name, *(entry.part.name for entry in installed().of_kind(Bootstrap))}
    require(
        bootstrap.fallback in (None, *names),
        f"There is no fallback {bootstrap.fallback!r}. {suggest(bootstrap.fallback, names)}",
    )


CHECKS = (check_improve_keeps_objects, check_inputs_untouched, check_fallback_exists)
