"""The seven sets of varied objects: accuracy, training time, and detection beside YOLO11n."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

import attrs
import numpy as np
import onnxruntime

import brfkit
from benchmarks.measuring import heading, isolated, row, spread, timed, timed_training

SETS = "thermalcars", "bolts", "nuclei", "cards", "pcb", "raccoon", "steel"
_IMAGES_A_TURN = 10


def run(
    root: Path, names: Sequence[str], seeds: int, preset: str, verifier: str, yolo: Path | None
) -> None:
    spec = brfkit.load_spec(preset, [f"verifier.name={verifier}"] if verifier else [])
    peer = _forward_pass(yolo) if yolo else None
    heading(
        "Set",
        "AP",
        "F1 / best F1",
        "Training, s",
        "Peak MB",
        "ms an image",
        "Against YOLO11n",
        "Looks, px",
    )
    figures, oriented = [], []
    for name in names:
        read = partial(brfkit.read_dataset, root / "wide" / name)
        runs, peak = isolated(timed_training, partial(read, "train"), spec, seeds)
        test = read("test")
        results = [brfkit.evaluate(detector, test).overall for detector, _ in runs]
        ap, f1, best = ([getattr(own, key) for own in results] for key in ("ap", "f1", "best_f1"))
        own_ms, peer_ms = np.mean([_in_turns(detector, peer, test) for detector, _ in runs], axis=0)
        seconds, looks = (
            np.mean([time for _, time in runs]),
            sorted({_looks(own) for own, _ in runs}),
        )
        figures.append([np.mean(ap), np.mean(f1), np.mean(best), seconds, own_ms, peer_ms / own_ms])
        row(name, spread(ap), *_cells(figures[-1][1:], peak), " or ".join(looks))
        if results[0].rotated_ap is not None:
            oriented.append((name, results, _cost_of_angles(runs[0][0], test)))
    means = np.mean(figures, axis=0)[:3]
    row(
        "Mean",
        f"{means[0]:.3f}",
        *_cells([*means[1:], *np.exp(np.log(figures).mean(axis=0))[3:]]),
        "",
    )
    heading(
        "Set", "AP", "AP at rotated IoU", "Median angle error, degrees", "Time against no angles"
    )
    for name, results, cost in oriented:
        keys = "ap", "rotated_ap", "angle_error"
        row(name, *(spread([getattr(own, key) for own in results]) for key in keys), f"{cost:.2f}x")


def _cells(figures: Sequence[float], peak: float | None = None) -> list[str]:
    f1, best, seconds, milliseconds, ratio = figures
    costs = f"{seconds:.0f}", f"{peak:.0f}" if peak else "", f"{milliseconds:.1f}"
    return [f"{f1:.3f} / {best:.3f}", *costs, "-" if np.isnan(ratio) else f"{ratio:.1f}x"]


def _looks(detector: brfkit.Detector) -> str:
    looks = detector.verification.looks if detector.verification else ()
    return ", ".join(str(look.network.patch.size) for look in looks) or "none"


def _forward_pass(path: Path):
    """YOLO11n's network alone, on one thread, at the size that it was exported for."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    (port,) = session.get_inputs()
    return partial(
        session.run, None, {port.name: np.random.default_rng(0).random(port.shape, np.float32)}
    )


def _in_turns(detector: brfkit.Detector, peer, data: brfkit.Dataset) -> tuple[float, float]:
    """Milliseconds for an image, and for the peer's pass."""
    own, theirs = [], []
    for index, example in enumerate(data):
        own.append(_quicker(detector.detect, brfkit.read_image(example.image), threads=1))
        if index % _IMAGES_A_TURN == 0:
            theirs.append(_quicker(peer) if peer else np.nan)
    return np.mean(own), np.mean(theirs)


def _cost_of_angles(detector: brfkit.Detector, data: brfkit.Dataset) -> float:
    """Its time over that of the same networks with their oriented boxes cut off."""
    outputs, verification = slice(len(detector.labels) + 4), detector.verification

    @cache
    def upright(network):
        *layers, last = network.layers
        names = "weights", "bias", "scales", "size_weights"
        last = attrs.evolve(last, **{name: getattr(last, name)[..., outputs] for name in names})
        return attrs.evolve(network, layers=[*layers, last])

    looks = tuple(attrs.evolve(look, network=upright(look.network)) for look in verification.looks)
    plain = attrs.evolve(
        detector, verification=attrs.evolve(verification, looks=looks, orientation="none")
    )
    images = [brfkit.read_image(example.image) for example in data]
    times = [
        [_quicker(own.detect, image, threads=1) for own in (detector, plain)] for image in images
    ]
    return np.divide(*np.sum(times, axis=0))


def _quicker(work, *arguments, **options) -> float:
    """Milliseconds for the quicker of two runs."""
    return 1000 * min(timed(work, *arguments, **options)[1] for _ in range(2))
