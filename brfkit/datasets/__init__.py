"""Labelled images, and the readers of each format."""
