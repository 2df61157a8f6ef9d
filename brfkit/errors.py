"""The errors that a user can cause and put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class BrfkitError(Exception):
    """A mistake in the input. The message gives the place, the cause and the remedy."""


class SpecError(BrfkitError, ValueError):
    """A spec, an override or an argument is not valid."""


class DataError(BrfkitError, ValueError):
    """Images or labels cannot be read, or cannot be trained on."""


class NoSuchSplitError(DataError):
    """The data set has no split of the name that was asked for."""


class SeveralSplitsError(DataError):
    """The source holds several data sets, and nothing says which one is meant."""


class ModelError(BrfkitError, ValueError):
    """A model is damaged, or was written by a newer release."""


class PluginError(BrfkitError):
    """A plugin is missing, clashes with another, or breaks its contract."""


def suggest(wrong: object, allowed: Iterable[str]) -> str:
    """A sentence or two that list what is allowed, and the nearest match to `wrong`."""
    by_folded = {name.casefold(): name for name in allowed}
    listing = f"Allowed: {', '.join(sorted(by_folded.values())) or 'nothing'}."
    nearest = get_close_matches(str(wrong).casefold(), by_folded, n=1, cutoff=0.5)
    return f"Did you mean {by_folded[nearest[0]]!r}? {listing}" if nearest else listing
