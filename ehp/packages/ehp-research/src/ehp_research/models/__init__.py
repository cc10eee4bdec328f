"""Models. Each keeps its settings apart from its network, so that planning imports no torch."""
