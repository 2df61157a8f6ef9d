"""How long-running work tells of itself."""

from collections.abc import Iterable, Iterator


class Progress:
    """Shows nothing. Subclass it, and override `update` and `note`, to show something."""

    def update(self, activity: str, done: int, total: int) -> None:
        """The present activity has got this far."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def track[Item](self, items: Iterable[Item], activity: str, total: int) -> Iterator[Item]:
        self.update(activity, 0, total)
        for done, item in enumerate(items, 1):
            yield item
            self.update(activity, done, total)
