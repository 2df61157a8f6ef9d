"""What every plugin has in common.

A part is a frozen attrs class that subclasses the contract of its kind, has a `name`, and declares
its settings with `option`. It holds no state, and takes all randomness from the generator that it
is handed, so that a seed repeats. Each contract lies beside the code that calls it.
"""

from typing import ClassVar


class Part:
    """Anything that the registry offers by name."""

    kind: ClassVar[str]
    name: ClassVar[str]


class FileFormat(Part):
    """A part that is chosen by the ending of a file's name."""

    suffix: ClassVar[str]
    other_suffixes: ClassVar[tuple[str, ...]] = ()
