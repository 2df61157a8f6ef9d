"""What a bootstrap is, and the steps that it is made of."""
