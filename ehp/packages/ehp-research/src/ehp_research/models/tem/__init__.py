"""The Tolman-Eichenbaum Machine."""
