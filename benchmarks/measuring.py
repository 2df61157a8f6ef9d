"""Timing a call, training in a process of its own, and printing rows."""

import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

import brfkit
from brfkit.testing import generated_scenes


def timed[Result](
    work: Callable[..., Result], *arguments: Any, **options: Any
) -> tuple[Result, float]:
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def isolated[Result](work: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    """The result of a call in a new process, and that process's peak memory in MB (Linux)."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def _with_peak[Result](work: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    result = work(*arguments)
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return result, int(kilobytes) / 1000


def timed_training(
    read: Callable[[], brfkit.Dataset], spec: str | brfkit.Spec, seeds: int, threads: int = 1
) -> list[tuple[brfkit.Detector, float]]:
    """A model for each seed, and its seconds from reading the labels on, with kernels loaded."""
    small = brfkit.load_spec(spec, ["samples.positives=100"])
    brfkit.train(generated_scenes(4), small)
    if small.verifier.takes_candidates:
        quick = [
            "verifier.name=convnet",
            "verifier.examples=1000",
            "validation.keep_verifier=always",
        ]
        brfkit.train(generated_scenes(4), brfkit.load_spec(small, quick))
    return [
        timed(lambda seed: brfkit.train(read(), spec, seed, threads=threads), seed)
        for seed in range(seeds)
    ]


def spread(values: Sequence[float], digits: int = 3) -> str:
    """The mean, and the range if there is one."""
    mean, low, high = (
        f"{value:.{digits}f}" for value in (np.mean(values), min(values), max(values))
    )
    return mean if low == high else f"{mean} ({low} to {high})"


def heading(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
