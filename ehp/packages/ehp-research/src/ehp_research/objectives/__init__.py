"""Training objectives that hold for any task."""
