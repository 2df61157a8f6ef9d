"""What a trained detector consists of, as plain data, and the file that holds it."""
