"""How a check fails."""


class ConformanceError(AssertionError):
    """A part breaks its contract. The message gives the rule, and the usual cause."""


def require(holds: object, message: str) -> None:
    if not holds:
        raise ConformanceError(message)
