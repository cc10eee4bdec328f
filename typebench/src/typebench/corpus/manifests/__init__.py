"""Reads what a project declares. uv cannot do it for us, as it would run the build backend."""

import configparser
import os
from collections.abc import Callable
from pathlib import Path

from packaging.utils import canonicalize_name

from typebench.contracts.errors import TypebenchError
from typebench.corpus.manifests import pipfile, poetry, pyproject, requirements, setuptools
from typebench.corpus.manifests.manifest import Manifest

_READERS: tuple[tuple[str, Callable[[Path, Manifest], None]], ...] = (
    ("pyproject.toml", pyproject.read),
    ("pyproject.toml", poetry.read),
    ("uv.toml", pyproject.read_uv_toml),
    ("requirements.txt", requirements.read_main),
    ("PKG-INFO", setuptools.read_metadata),
    ("setup.cfg", setuptools.read_setup_cfg),
    ("setup.py", setuptools.read_setup_py),
    ("Pipfile", pipfile.read),
)
# What a file of the wrong shape raises.
_MALFORMED = (AttributeError, LookupError, SyntaxError, TypeError, ValueError, configparser.Error)


def is_project(folder: Path) -> bool:
    names = {name for name, _ in _READERS} | {"requirements/base.txt"}
    return any(os.path.isfile(folder / name) for name in names)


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
    requirements.read_others(folder, manifest)
    manifest.name = canonicalize_name(manifest.name)
    manifest.extras = {canonicalize_name(name): lines for name, lines in manifest.extras.items()}
    manifest.groups = {canonicalize_name(name): lines for name, lines in manifest.groups.items()}
    return manifest
