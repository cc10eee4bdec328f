"""Find watermarks in text and report calibrated evidence. __init__.pyi lists the API."""

import lazy_loader

__version__ = "0.4.0"

# Loaded on first use, so that `wmtrace --help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
