"""Plumbing that knows nothing of artifacts: settings, digests, random streams and files."""
