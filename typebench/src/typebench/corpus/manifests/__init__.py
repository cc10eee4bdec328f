"""Reads what a project declares. uv cannot do it for us, as it would run the build backend."""

import configparser
from collections.abc import Callable
from pathlib import Path

from packaging.utils import canonicalize_name

from typebench.contracts.errors import TypebenchError
from typebench.corpus.manifests import poetry, pyproject, requirements, setuptools
from typebench.corpus.manifests.manifest import Manifest

PACKAGE_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_READERS: tuple[tuple[str, Callable[[Path, Manifest], None]], ...] = (
    ("pyproject.toml", pyproject.read),
    ("pyproject.toml", poetry.read),
    ("requirements.txt", requirements.read_main),
    ("PKG-INFO", setuptools.read_metadata),
    ("setup.cfg", setuptools.read_setup_cfg),
    ("setup.py", setuptools.read_setup_py),
)
# What a file of the wrong shape raises.
_MALFORMED = (AttributeError, LookupError, SyntaxError, TypeError, ValueError, configparser.Error)


def read_manifest(folder: Path) -> Manifest:
    manifest = Manifest(folder)
    for name, read in _READERS:
        try:
            if (folder / name).is_file():
                read(folder / name, manifest)
        except (*_MALFORMED, RecursionError) as error:
            raise TypebenchError(
                f"The dependencies in {folder / name} cannot be read ({error}). Correct the file, "
                "or name an environment with --python."
            ) from None
    requirements.read_others(manifest)
    manifest.name = canonicalize_name(manifest.name)
    manifest.extras = {canonicalize_name(name): lines for name, lines in manifest.extras.items()}
    manifest.groups = {canonicalize_name(name): lines for name, lines in manifest.groups.items()}
    return manifest
