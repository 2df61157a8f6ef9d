"""Comparative studies, and reports on them and on single models."""
