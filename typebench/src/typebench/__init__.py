"""A neutral benchmark of Python type checkers. `__init__.pyi` lists the public names."""

import lazy_loader

__version__ = "0.4.0"

# Loaded on first use, so that `--help` and the measured path import nothing heavy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
