"""Improving a finished detector with new images."""

DEFAULT_STRATEGY = "full-retrain"
GENTLE_STRATEGY = "boundary-shift"
"""Takes over from one that would pay for removing false positives by losing objects."""
