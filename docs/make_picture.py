"""Draws the README's picture with detectors that it trains. Run: python -m docs.make_picture

The photograph is scikit-image's `coins`: Greek coins from Pompeii, from the Brooklyn Museum's
collection, with no known copyright restrictions.
"""

from pathlib import Path

import skimage.data
from PIL import Image, ImageDraw

import brfkit
from brfkit.support.boxes import box_corners
from docs.belt import HEIGHT, belt_scenes

FIVE_COINS = [
    [305, 16, 365, 72],
    [81, 39, 120, 74],
    [317, 106, 356, 145],
    [251, 172, 297, 217],
    [276, 239, 326, 289],
]
_COLOURS = {"bolt": "#ff9d2e", "nut": "#4fc3ff", "coin": "#5dff8a", "drawn": "#ff5fd2"}
_ZOOM, _GAP = 3, 10
"""Outlines are drawn enlarged, which smooths them."""


def main() -> None:
    (unseen,) = belt_scenes(1, seed=2)
    parts = brfkit.train(belt_scenes(30, seed=1)).detect(unseen.image)
    belt = _outlined(unseen.image, zip(parts.corners, parts.labels, strict=True))

    photograph = skimage.data.coins()
    example = brfkit.Example(photograph, photograph.shape, FIVE_COINS, ["coin"] * 5, partial=True)
    found = brfkit.train(brfkit.Dataset.of([example])).detect(photograph)
    drawn = _outlined(photograph, ((own, "drawn") for own in box_corners(example.boxes)))
    coins = _outlined(photograph, zip(found.corners, found.labels, strict=True))
    print(f"Found {len(parts)} of {len(unseen.boxes)} parts, and {len(found)} coins.")

    panels, left = (drawn, coins, belt), 0
    picture = Image.new("RGB", (sum(own.width + _GAP for own in panels) - _GAP, HEIGHT), "white")
    for panel in panels:
        picture.paste(panel, (left, 0))
        left += panel.width + _GAP
    picture.save(Path(__file__).with_name("plots") / "detections.jpg", quality=80, subsampling=0)


def _outlined(pixels, outlines) -> Image.Image:
    picture = Image.fromarray(pixels).convert("RGB")
    large = picture.resize((picture.width * _ZOOM, picture.height * _ZOOM))
    pen = ImageDraw.Draw(large)
    for corners, label in outlines:
        pen.polygon((corners * _ZOOM).ravel().tolist(), outline=_COLOURS[label], width=2 * _ZOOM)
    return large.resize((round(picture.width * HEIGHT / picture.height), HEIGHT))


if __name__ == "__main__":
    main()
