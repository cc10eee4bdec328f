"""Artifacts on disk: planning, committing and reading them."""
