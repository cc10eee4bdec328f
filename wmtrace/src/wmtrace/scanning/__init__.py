"""Analysing a whole corpus, on every core or on a cluster, so that it can resume."""

from wmtrace.scanning.run import scan

__all__ = ["scan"]
