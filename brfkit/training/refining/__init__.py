"""Improving a finished detector with new images."""
