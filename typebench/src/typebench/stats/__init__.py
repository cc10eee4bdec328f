"""Intervals, rankings and the sequential test."""
