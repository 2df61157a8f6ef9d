"""Help for testing plugins."""

from brfkit.testing.scenes import generated_scenes

__all__ = ["generated_scenes"]
