"""Built-in readers, one for each format of labels."""
