"""Find watermarks in text and report calibrated evidence."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wmtrace.analysis import analyze as analyze
    from wmtrace.analysis import analyze_tokens as analyze_tokens
    from wmtrace.core.errors import WMTraceError as WMTraceError
    from wmtrace.core.evidence import EvidenceBundle as EvidenceBundle
    from wmtrace.keyring import Keyring as Keyring
    from wmtrace.keyring import load_keyring as load_keyring
    from wmtrace.keyring import new_key as new_key
    from wmtrace.reading import read_text as read_text
    from wmtrace.toy_model import generate_toy as generate_toy

__version__ = "0.1.0"

# Loaded on first use, so that `wmtrace --help` does not wait for NumPy.
_HOMES = {
    "EvidenceBundle": "core.evidence",
    "Keyring": "keyring",
    "WMTraceError": "core.errors",
    "analyze": "analysis",
    "analyze_tokens": "analysis",
    "generate_toy": "toy_model",
    "load_keyring": "keyring",
    "new_key": "keyring",
    "read_text": "reading",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'wmtrace' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"wmtrace.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
