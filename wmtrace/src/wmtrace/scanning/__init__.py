"""Analysing a whole corpus, on every core or on a cluster, so that it can resume."""

from wmtrace.scanning.run import scan
from wmtrace.scanning.summary import ScanSummary

__all__ = ["ScanSummary", "scan"]
