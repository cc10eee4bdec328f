"""HTML, and as much CSS as decides whether text is seen."""
