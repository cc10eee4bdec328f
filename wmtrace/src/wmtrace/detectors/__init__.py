"""Tests that turn scores into evidence."""
