"""A neutral benchmark of Python type checkers. docs/api.md lists the public names."""

__version__ = "0.2.0"
