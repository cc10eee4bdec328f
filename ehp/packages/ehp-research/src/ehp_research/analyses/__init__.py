"""Analyses of stored evaluations. None runs a model."""
