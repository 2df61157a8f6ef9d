"""Built-in bootstrap strategies."""
