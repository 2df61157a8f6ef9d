"""Images and video in, and drawings out."""
