"""Between the channels of a grid task and any model with one feature vector per cell."""
