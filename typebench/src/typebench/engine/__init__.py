"""Proves the work, runs checkers and records what happened."""
