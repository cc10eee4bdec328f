"""Models. Their settings and descriptions are in `catalogue`, which does not import torch."""
