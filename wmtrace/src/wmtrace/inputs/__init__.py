"""From paths and bytes to text."""
