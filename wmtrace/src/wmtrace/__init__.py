"""Find watermarks in text and report calibrated evidence."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wmtrace.analysis import analyze as analyze
    from wmtrace.analysis import analyze_document as analyze_document
    from wmtrace.analysis import analyze_tokens as analyze_tokens
    from wmtrace.analysis import embed as embed
    from wmtrace.analysis import inspect as inspect
    from wmtrace.attacks import estimate_green_set as estimate_green_set
    from wmtrace.attacks import robustness_curves as robustness_curves
    from wmtrace.calibration import calibrate as calibrate
    from wmtrace.characters import clean as clean
    from wmtrace.core.errors import WMTraceError as WMTraceError
    from wmtrace.core.evidence import EvidenceBundle as EvidenceBundle
    from wmtrace.documents import read_document as read_document
    from wmtrace.generation.processor import WatermarkProcessor as WatermarkProcessor
    from wmtrace.keyring import Keyring as Keyring
    from wmtrace.keyring import load_keyring as load_keyring
    from wmtrace.keyring import new_key as new_key
    from wmtrace.reading import read_text as read_text
    from wmtrace.scanning import scan as scan
    from wmtrace.toy_model import generate_toy as generate_toy

__version__ = "0.2.0"

# Loaded on first use, so that `wmtrace --help` does not wait for NumPy.
_HOMES = {
    "EvidenceBundle": "core.evidence",
    "Keyring": "keyring",
    "WMTraceError": "core.errors",
    "WatermarkProcessor": "generation.processor",
    "analyze": "analysis",
    "analyze_document": "analysis",
    "analyze_tokens": "analysis",
    "calibrate": "calibration",
    "clean": "characters",
    "embed": "analysis",
    "estimate_green_set": "attacks",
    "generate_toy": "toy_model",
    "inspect": "analysis",
    "load_keyring": "keyring",
    "new_key": "keyring",
    "read_document": "documents",
    "read_text": "reading",
    "robustness_curves": "attacks",
    "scan": "scanning",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'wmtrace' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"wmtrace.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
