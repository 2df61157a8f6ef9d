"""Built-in boosters."""
