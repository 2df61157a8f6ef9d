"""The training loop of a float network."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from brfkit.kernels.workspace import aligned_copy
from brfkit.support.arrays import Array, Bytes
from brfkit.support.crew import Crew, Round
from brfkit.support.progress import Progress
from brfkit.training.networks.backpropagation import Pass, Weights
from brfkit.training.networks.float_network import FloatNetwork
from brfkit.training.networks.optimiser import Optimiser

SHARD, SHARDS = 64, 4
"""A batch is always this many shards of this many samples, and their gradients are summed in one
order. So threads, which each take whole shards, do not change the result."""
BATCH = SHARD * SHARDS

_ACTIVITY = "Training the verifier"
_WARM_UP = 0.05
"""The share of the steps in which the rate rises, while the optimiser's averages are still poor."""
_FIRST_END = 0.4
"""The share of the steps after which the first convolution is frozen. That saves a sixth of the
time, for a loss of about .002 AP on validation data."""


class Examples(NamedTuple):
    """inputs: (n, side, side, channels) bytes. codes: (n, 2) size codes. targets: n records."""

    inputs: Bytes
    codes: Array
    targets: Array

    def select(self, which: slice | Array) -> Examples:
        return Examples(self.inputs[which], self.codes[which], self.targets[which])


type Loss = Callable[[Array, Array], Array]
"""The gradients of the loss (n, outputs), from a network's outputs and their targets."""


def descend(
    network: FloatNetwork,
    batches: Iterator[Examples],
    steps: int,
    loss: Loss,
    rate: float,
    crew: Crew,
    progress: Progress,
) -> None:
    """Train `network` in place on `steps` batches of BATCH examples.

    The learning rate rises quickly to `rate`, and then falls to 0 in a straight line. As in
    FreezeOut (Brock et al., 2017), it gets there sooner for the earlier convolutions, which then
    need no gradients.
    """
    weights, optimiser = Weights(network), Optimiser(network)
    # A pass for each thread, and not each shard, so that its maps stay in the cache.
    free_passes = [Pass(weights, SHARD) for _ in range(min(crew.threads, SHARDS))]
    gradients = [aligned_copy(np.stack([array] * SHARDS)) for array in network.parameters]
    largest_first = np.argsort([-array.size for array in gradients], kind="stable").tolist()
    convolutions = sum(side > 1 for side in network.sides[1:])
    ends = np.ones(len(network.layers))
    ends[:convolutions] = np.linspace(_FIRST_END, 1, convolutions, endpoint=False)

    def backpropagate(batch: Examples, shard: int, frozen: int, step: int) -> None:
        progress.update(_ACTIVITY, step, steps)
        own, run = batch.select(slice(shard * SHARD, (shard + 1) * SHARD)), free_passes.pop()
        outputs = run.forward(own.inputs, own.codes)
        run.backward(loss(outputs, own.targets), [each[shard] for each in gradients], frozen)
        free_passes.append(run)

    def update(index: int, done: float, step: int) -> None:
        share = min(done / _WARM_UP, (ends[index // 2] - done) / (ends[index // 2] - _WARM_UP))
        optimiser.step(index, gradients[index], float(rate * share), step)
        if network.parameters[index].ndim == 4:
            weights.refresh(index // 2)

    def rounds() -> Iterator[Round]:
        for step in range(steps):
            batch, done = next(batches), (step + 0.5) / steps
            frozen = int(np.count_nonzero(ends <= done))
            yield [partial(backpropagate, batch, shard, frozen, step) for shard in range(SHARDS)]
            moving = [index for index in largest_first if index // 2 >= frozen]
            yield [partial(update, index, done, step) for index in moving]

    crew.run(rounds())
    progress.update(_ACTIVITY, steps, steps)
