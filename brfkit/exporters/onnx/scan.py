"""The scanner as a graph: blocks of weak learners, with the survivors compacted after each."""

from functools import partial

import numpy as np

from brfkit.exporters.onnx.blocks import Blocks, sum_type
from brfkit.exporters.onnx.dense import dense_groups, run_densely
from brfkit.plugin import Tensor, View

_DENSE_WINDOWS = 1000
"""With fewer, the many small operators of the dense phase cost more than they save."""
_FEW_WINDOWS = 128
"""With no more than these, a block has more weak learners than windows."""


def scan(view: View, planes: Tensor, gains: Tensor | None, windows: Tensor) -> list[Tensor]:
    """The surviving windows, and their float64 raw scores.

    planes: (planes, H, W). gains: like one plane. windows: int32 (n,), the top left cells in a
    plane of a rectangle of windows, in reading order.
    """
    graph, groups, blocks = planes.graph, dense_groups(view), Blocks(view, planes, gains)
    if gains is not None:
        windows = windows.op("Compress", gains.reshape(-1).at(windows) > 0)

    def from_the_start() -> list[Tensor]:
        return [graph.integers([0]), windows, windows.cast(sum_type(view)) * 0]

    def after_dense() -> list[Tensor]:
        return [graph.integers([sum(map(len, groups))]), *run_densely(groups, planes, windows)]

    def remain(least: int, first: Tensor, alive: Tensor, *_: Tensor) -> Tensor:
        return (first < len(view.cascade)) & (alive.length() > least)

    state = (
        graph.branch(windows.length() > _DENSE_WINDOWS, after_dense, from_the_start)
        if groups
        else from_the_start()
    )
    # With one stage, its sum is the raw score.
    state += state[-1:] * (len(view.cascade.stages()) > 1)
    for least, windows_last in (_FEW_WINDOWS, True), (0, False):
        state = graph.repeat_while(
            partial(remain, least), partial(blocks.run, windows_last), *state
        )
    return [state[1], state[-1].cast(np.float64)]
