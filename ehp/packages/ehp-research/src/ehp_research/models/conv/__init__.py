"""A flat recurrent convolution: the rival with no hierarchy, attention or halting."""
