"""The plugin mechanism: what a part is, its options, and finding one by name."""
