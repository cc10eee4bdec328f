"""Tasks: cases built from substrates, with their oracles, metrics and baselines."""
