"""YOLO's text files, as Darknet, Ultralytics and the labelling tools arrange them."""

from brfkit.readers.yolo.reader import Yolo

__all__ = ["Yolo"]
