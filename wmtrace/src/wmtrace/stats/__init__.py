"""Null distributions, their tails, and intervals. Nothing here knows of text or keys."""
