"""Scores and thresholds, from images that were held out of training."""
