"""Installs checkers and dependencies into cached environments."""
