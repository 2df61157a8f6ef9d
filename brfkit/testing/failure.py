"""How a check fails."""


class ConformanceError(AssertionError):
    """A part breaks its contract. The message gives the rule, and the usual cause."""


def require(holds: object, lesson: str) -> None:
    if not holds:
        raise ConformanceError(lesson)
