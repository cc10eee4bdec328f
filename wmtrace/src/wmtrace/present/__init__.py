"""Evidence as people and programs read it."""
