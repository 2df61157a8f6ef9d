"""Training from few labels: partly labelled images, single examples, and no backgrounds."""
