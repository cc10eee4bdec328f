"""Turns a corpus name, release, commit or folder into sources and an environment."""
