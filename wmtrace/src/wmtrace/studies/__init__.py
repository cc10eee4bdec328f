"""Measuring your own key: its false positives, and how its mark holds up under attack."""
