"""python -m benchmarks DATA: brfkit beside its peers, as Markdown tables."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.tasks import tasks
from benchmarks.varied_objects import SETS

SECTIONS = {
    "varied-objects": ("data", "sets", "seeds", "spec", "verifier", "yolo"),
    "any-angle": ("data", "seeds"),
    "training": ("data", "tasks", "seeds", "traincascade"),
    "detection": ("data", "lbp", "plot"),
    "exported": ("data", "sets"),
    "stock-cascades": ("data", "lbp"),
    "boundary-shift": ("data", "seeds"),
    "refining": ("data", "seeds"),
    "partial-labels": ("data", "seeds", "verifier"),
    "labelling": ("data",),
    "labelling-page": ("data",),
    "scaling": ("data",),
    "threads": ("data",),
    "kernels": (),
    "network-kernels": (),
    "sweep": (),
}
"""Each section is a module here, whose `run` takes these options."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder described in docs/benchmarks.md")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS, help="of varied objects")
    parser.add_argument("--tasks", nargs="+", choices=list(tasks(Path())), help="for training")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--spec", default="default", help="for varied objects")
    parser.add_argument("--verifier", help="for varied objects")
    parser.add_argument("--yolo", type=Path, help="YOLO11n as an ONNX file, for 640 x 480")
    parser.add_argument("--traincascade", type=Path, help="OpenCV 3's opencv_traincascade program")
    parser.add_argument("--lbp", type=Path, default=Path("/usr/share/opencv4/lbpcascades"))
    parser.add_argument("--plot", type=Path, help="an SVG file for speed against accuracy")
    options = parser.parse_args()
    for section in options.only:
        module = import_module(f"benchmarks.{section.replace('-', '_')}")
        module.run(*(getattr(options, name) for name in SECTIONS[section]))


if __name__ == "__main__":
    main()
