"""Improving a finished detector with new images."""

DEFAULT_STRATEGY = "full-retrain"
