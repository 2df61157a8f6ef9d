"""Patches as a worse camera would give them: blurred or oversharpened, noisy, and off in tone.

Both classes get this, or the cascade would learn the damage itself as a sign of an object.
"""

import numpy as np

from brfkit.kernels.jit import kernel
from brfkit.support.arrays import Array, Bytes, Floats, Rng

_GAMMA, _LEAST_CONTRAST, _MOST_NOISE = 2.0, 0.4, 8.0
"""The greatest gamma or its inverse, the least factor on contrast, and the greatest standard
deviation of noise in grey levels: about what a poor camera does, with the object still plain."""
_SHARPEST, _SOFTEST = -0.15, 0.33
"""The weight of each neighbour in a three-tap filter that is applied twice."""
_NORMALS = np.random.default_rng(0).standard_normal(1 << 16, np.float32)
"""Noise is read from this table, which is quicker than drawing it."""


def degrade(patches: Bytes, share: float, rng: Rng) -> None:
    """Change the brightness of about a `share` of (n, channels, height, width) patches in place."""
    chosen = np.flatnonzero(rng.random(len(patches)) < share)
    if len(chosen):
        _degrade_each(patches, chosen, rng.random((len(chosen), 5)), _NORMALS)


@kernel
def _degrade_each(patches: Bytes, chosen: Array, draws: Floats, normals: Array) -> None:
    for index, (bend, fade, blur, noise, start) in enumerate(draws):
        _degrade(
            patches[chosen[index], 0],
            _GAMMA ** (2 * bend - 1),
            1 - (1 - _LEAST_CONTRAST) * fade,
            _SHARPEST + (_SOFTEST - _SHARPEST) * blur,
            _MOST_NOISE * noise**2,
            normals,
            int(start * len(normals)),
        )


@kernel
def _degrade(
    pixels: Bytes,
    gamma: float,
    contrast: float,
    blur: float,
    noise: float,
    normals: Array,
    start: int,
) -> None:
    tones = np.empty(256, np.float32)
    for tone in range(256):
        tones[tone] = 255 * np.float32(tone / 255) ** np.float32(gamma)
    flat, total = pixels.reshape(-1), 0.0
    values, filtered = np.empty(flat.size, np.float32), np.empty(flat.size, np.float32)
    for at in range(flat.size):
        values[at] = filtered[at] = tones[flat[at]]
        total += values[at]
    # Rows run into each other, which only touches the patch's outermost pixels.
    side, middle, width = np.float32(blur), np.float32(1 - 2 * blur), pixels.shape[1]
    for step in 1, width, 1, width:
        centre, after, target = values[step:], values[2 * step :], filtered[step:]
        for at in range(flat.size - 2 * step):
            target[at] = side * (values[at] + after[at]) + middle * centre[at]
        values, filtered = filtered, values
    mean, last = total / flat.size, len(normals) - 1
    for at in range(flat.size):
        value = mean + contrast * (values[at] - mean) + noise * normals[(start + at) & last]
        flat[at] = min(max(value + 0.5, 0), 255)
