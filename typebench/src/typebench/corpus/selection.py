"""Picks, from a project's extras and groups, what the checked sources need."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from packaging.utils import canonicalize_name

from typebench.contracts.errors import TypebenchError
from typebench.corpus.manifests.manifest import Manifest
from typebench.provision.resolver import Addition, name_of

_STUBS = re.compile(r"^(?:types|mypy-boto3)-|-(?:stubs|stubs-ext|stubs-lite|types)$")
_FOR_TYPING = re.compile(r"\b(?:mypy|pyright|pyrefly|ty|types?|typing|type-?check\w*|stubs)\b")
# An extra with such a name is a toolbox, and not a feature that the sources have.
_FOR_DEVELOPMENT = re.compile(r"\b(?:all|full|dev\w*|doc\w*|test\w*|lint\w*|ci|bench\w*)\b")
_AFFIX = re.compile(r"^(?:python-|py-?|django-)|(?:-python|-py|-binary|-headless|-?\d+)$")
# Distributions whose names do not give away what they are imported as.
_IMPORTED_AS = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "biopython": "bio",
    "djangorestframework": "rest-framework",
    "dnspython": "dns",
    "gitpython": "git",
    "grpcio": "grpc",
    "mysqlclient": "mysqldb",
    "opencv-python": "cv2",
    "opencv-python-headless": "cv2",
    "pillow": "pil",
    "protobuf": "google-protobuf",
    "psycopg2-binary": "psycopg2",
    "pycryptodome": "crypto",
    "pymongo": "bson",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
    "setuptools": "pkg-resources",
}


def _is_imported(name: str, imports: Collection[str]) -> bool:
    spellings = {name, name.replace("-", ""), _AFFIX.sub("", name), _IMPORTED_AS.get(name, name)}
    return any(spelling in imports for spelling in spellings if spelling)


def named_requirements(
    manifests: Sequence[Manifest], extras: Sequence[str], groups: Sequence[str]
) -> list[str]:
    """The requirements of the extras and groups that the user chose. An empty name is none."""
    lines: list[str] = []
    for kind, names, tables in (
        ("extra", extras, [manifest.extras for manifest in manifests]),
        ("group", groups, [manifest.groups for manifest in manifests]),
    ):
        known = sorted({name for table in tables for name in table})
        for name in map(canonicalize_name, filter(None, names)):
            if name not in known:
                choices = ", ".join(known) or "none"
                raise TypebenchError(f"The project has no {kind} {name!r}. It has: {choices}.")
            lines += [line for table in tables for line in table.get(name, ())]
    return lines


def needed_additions(
    manifests: Sequence[Manifest],
    modules: Collection[str],
    external: Callable[[list[str]], list[str]],
) -> list[Addition]:
    """In order: lists meant for type checking, extras that supply an import, and then single
    stubs and imported packages from anywhere. `external` follows local requirements.
    """
    imports = {canonicalize_name(module) for module in modules}
    typing: list[Addition] = []
    features: list[Addition] = []
    singles: list[Addition] = []
    for manifest in manifests:
        for kind, table in (("extra", manifest.extras), ("group", manifest.groups)):
            for title, listed in table.items():
                lines = external(listed)
                label = f"{kind} {title}"
                names = [name_of(line) for line in lines]
                imported = [name for name in names if _is_imported(name, imports)]
                if _FOR_TYPING.search(title):
                    typing.append(Addition(label, lines, names))
                elif kind == "extra" and not _FOR_DEVELOPMENT.search(title):
                    features.append(Addition(label, lines, names if title in imports else imported))
                singles += [
                    Addition(f"{name} ({label})", [line], [name])
                    for name, line in zip(names, lines, strict=True)
                    if name in imported or _STUBS.search(name)
                ]
    # Of two extras that supply an import, the smaller brings less that nothing needs.
    features.sort(key=lambda addition: len(addition.requirements))
    return [addition for addition in (*typing, *features, *singles) if addition.wanted]


def narrowed(additions: Sequence[Addition], pins: Sequence[str]) -> list[Addition]:
    """To repeat a measurement: only the requirements whose packages it had."""
    # A bare URL has no name to go by.
    had = {"", *map(name_of, pins)}
    return [
        replace(addition, requirements=lines)
        for addition in additions
        if (lines := [line for line in addition.requirements if name_of(line) in had])
    ]
