"""The picture on which exports are checked: NASA's public-domain portrait of Eileen Collins."""

from pathlib import Path

import numpy as np
from PIL import Image

from brfkit.plugin import Bytes


def photograph() -> Bytes:
    """uint8 (512, 512, 3)."""
    with Image.open(Path(__file__).with_name("astronaut.jpg")) as picture:
        return np.array(picture)
