"""Running a trained detector. Nothing here knows how it was trained."""
