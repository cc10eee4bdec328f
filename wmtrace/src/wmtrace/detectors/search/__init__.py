"""Finding marked passages inside a longer text."""
