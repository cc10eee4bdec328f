from .analysis import analyze as analyze
from .analysis import analyze_document as analyze_document
from .analysis import analyze_tokens as analyze_tokens
from .analysis import embed as embed
from .analysis import inspect as inspect
from .characters import clean as clean
from .core.errors import WMTraceError as WMTraceError
from .core.evidence import EvidenceBundle as EvidenceBundle
from .inputs.documents import read_document as read_document
from .inputs.reading import read_text as read_text
from .keyring import Keyring as Keyring
from .keyring import load_keyring as load_keyring
from .keyring import new_key as new_key
from .marking.llm.processor import WatermarkProcessor as WatermarkProcessor
from .marking.toy_model import generate_toy as generate_toy
from .scanning import scan as scan
from .studies.calibration import calibrate as calibrate
from .studies.robustness import robustness_curves as robustness_curves
from .studies.stealing import estimate_green_set as estimate_green_set

__version__: str
