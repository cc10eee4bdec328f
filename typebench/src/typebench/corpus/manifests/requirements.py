"""Requirements files. uv reads them too, but it would build, and so run, a line like `-e .`."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from typebench.contracts.errors import TypebenchError
from typebench.contracts.storage import read_text
from typebench.corpus.manifests.manifest import UNNAMED, Manifest

_MAIN_GROUPS = ("base", "default", "common", "main", "prod", "production", "runtime")
_LOCAL = re.compile(
    r"(?:(?P<name>[\w.-]+)\s*(?P<extras>\[.*?\])?\s*@\s*)?"
    r"(?:(?:git\+)?file:(?://)?|(?=[./~$]|\{root)|(?=[\w.-]+/))"
    r"(?P<path>[^;\[#]*)(?:#[^\[;]*)?(?P<path_extras>\[.*?\])?\s*(?P<marker>;.*)?"
)
# How PDM and Hatch write the project's folder.
_ROOT = re.compile(r"^/?(?:\$\{PROJECT_ROOT\}|\{root(?::uri)?\})")


def anchored(line: str, folder: Path) -> str:
    """The requirement, with any local path as a `file:` URL that starts from `folder`."""
    line, is_editable = re.subn(r"^(?:-e|--editable)[\s=]*", "", line.strip())
    if is_editable and ":" not in line and not _LOCAL.fullmatch(line):
        line = f"./{line}"
    if not (local := _LOCAL.fullmatch(line)):
        return line
    path = (folder / Path(_ROOT.sub(".", unquote(local["path"].strip()))).expanduser()).resolve()
    if path.is_file() and not local["name"]:
        return path.as_uri()
    extras = local["extras"] or local["path_extras"] or ""
    return f"{local['name'] or UNNAMED}{extras} @ {path.as_uri()} {local['marker'] or ''}".strip()


def read_lines(file: Path, folder: Path, seen: frozenset[Path] = frozenset()) -> list[str]:
    """Requirements and the options that say where to find them, with `-r` followed."""
    lines: list[str] = []
    for line in read_text(file).replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)(#|--hash).*", "", line).strip()
        option = re.fullmatch(r"(--[\w-]+|-\w)[\s=]*(.*)", line)
        flag, value = option.groups() if option else ("", "")
        if flag in ("-r", "--requirement"):
            if (other := (file.parent / value).resolve()) not in seen:
                lines += read_lines(other, folder, seen | {other})
        elif flag in ("-c", "--constraint", "-f", "--find-links") and "://" not in value:
            lines.append(f"{flag} {(file.parent / value).resolve().as_uri()}")
        elif flag in ("", "-e", "--editable"):
            lines += [anchored(line, folder)] if line else []
        elif flag != "--require-hashes":
            lines.append(line)
    return lines


def read_main(file: Path, manifest: Manifest) -> None:
    if not manifest.requirements:
        lines = read_lines(file, manifest.folder)
        manifest.options += [line for line in lines if line.startswith("-")]
        name = file.relative_to(manifest.folder).as_posix()
        manifest.offer(name, [line for line in lines if not line.startswith("-")])


def read_others(folder: Path, manifest: Manifest) -> None:
    """`requirements-dev.txt`, `dev-requirements.txt` and `requirements/dev.txt` are a group."""
    for file in sorted([*folder.glob("*requirements*.txt"), *folder.glob("requirements/**/*.txt")]):
        name = file.stem.replace("requirements", "").strip("-_.") or "requirements"
        if name in _MAIN_GROUPS:
            read_main(file, manifest)
        # A broken file matters only to someone who asks for its group, and they are told.
        with suppress(TypebenchError):
            lines = [line for line in read_lines(file, folder) if not line.startswith("-")]
            if file != manifest.folder / manifest.declared_in:
                manifest.groups.setdefault(name, []).extend(lines)
