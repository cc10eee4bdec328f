"""Figures whose meaning does not depend on one experiment."""
