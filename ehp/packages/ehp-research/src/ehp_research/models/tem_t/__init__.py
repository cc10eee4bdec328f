"""TEM as a transformer."""
