"""The labelling page: its saved work, the model that learns from it, and its server."""
