"""Built-in weak learners."""
