"""Whole measurements: comparisons, suites and the regression gate."""
