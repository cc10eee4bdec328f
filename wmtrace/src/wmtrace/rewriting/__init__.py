"""Cleaning and marking a file's bytes, so that all else in it stays as it was."""
