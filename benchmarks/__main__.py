"""python -m benchmarks DATA: brfkit beside OpenCV and dlib, as Markdown tables."""

import argparse
from pathlib import Path

from benchmarks import boundary_shift, detection, kernels, scaling, stock_cascades, sweep, training
from benchmarks.tasks import tasks

SECTIONS = (
    "training",
    "detection",
    "stock-cascades",
    "boundary-shift",
    "scaling",
    "kernels",
    "sweep",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder described in docs/benchmarks.md")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--tasks", nargs="+", choices=list(tasks(Path())), help="for training")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--traincascade", type=Path, help="OpenCV 3's opencv_traincascade program")
    parser.add_argument("--lbp", type=Path, default=Path("/usr/share/opencv4/lbpcascades"))
    parser.add_argument("--plot", type=Path, help="an SVG file for speed against accuracy")
    options = parser.parse_args()
    if "training" in options.only:
        training.run(options.data, options.tasks, options.seeds, options.traincascade)
    if "detection" in options.only:
        detection.run(options.data, options.lbp, options.plot)
    if "stock-cascades" in options.only:
        stock_cascades.run(options.data, options.lbp)
    if "boundary-shift" in options.only:
        boundary_shift.run(options.data, options.seeds)
    if "scaling" in options.only:
        scaling.run(options.data)
    if "kernels" in options.only:
        kernels.run()
    if "sweep" in options.only:
        sweep.run()


if __name__ == "__main__":
    main()
