"""Cutting positive and negative samples out of the training images."""
