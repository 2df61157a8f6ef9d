"""OpenCV's cascade files, read and written without OpenCV, and a stand-in for its classifier."""

from brfkit.opencv.classifier import CascadeClassifier

__all__ = ["CascadeClassifier"]
