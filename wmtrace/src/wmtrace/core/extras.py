"""Optional dependencies, with an error that says how to install them."""

from importlib.util import find_spec

from wmtrace.core.errors import WMTraceError

_MODULES = {
    "generate": ("torch", "transformers"),
    "parquet": ("pyarrow",),
    "plot": ("matplotlib",),
    "ray": ("ray", "pyarrow"),
    "web": ("fastapi", "uvicorn", "python_multipart"),
}


def require_extra(extra: str) -> None:
    if missing := [module for module in _MODULES[extra] if find_spec(module) is None]:
        raise WMTraceError(
            f"this needs {' and '.join(missing)}. Install the {extra} extra: in a clone, run "
            f"pip install './wmtrace[{extra}]'."
        )
