"""What a folder offers: places for artifacts, installed definitions, and experiments."""
