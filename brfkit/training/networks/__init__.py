"""Small convolutional networks, trained in floats and lowered to integer layers."""
