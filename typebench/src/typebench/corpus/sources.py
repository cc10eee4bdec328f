"""Chooses the files to check, and accounts for every Python file that it leaves out."""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatch
from pathlib import Path

from typebench.adapters import ADAPTERS
from typebench.contracts.errors import TypebenchError
from typebench.corpus.layout import Layout, import_name, is_package, is_test, python_files

MAX_BYTES = 2**30
_PLACES_SHOWN = 4

# Comments such as `# mypy: ignore-errors` configure one checker for a whole file.
_CHECKERS = "|".join(ADAPTERS).encode()
_FILE_DIRECTIVE = re.compile(
    rb"^((?:\xef\xbb\xbf)?#[ \t]*(?:%b|type(?=:[ \t]*ignore))):" % _CHECKERS, re.MULTILINE
)


class Reason(StrEnum):
    TESTS = "as tests (--tests adds them)"
    OUTSIDE = "as not the project's main code (--source chooses)"
    EXCLUDED = "by --exclude"
    UNIMPORTABLE = "since the name cannot be imported"
    SHADOWED = "since a stub or a package shadows them"
    NAME_TAKEN = "since another module has the name (--source chooses)"
    CONFIGURATION = "by the project's configuration"


@dataclass
class Sources:
    """Each top-level package or module goes at the root of the copy, under its own name."""

    folder: Path
    tops: list[Path]
    # By their path in the copy.
    paths: dict[str, Path] = field(default_factory=dict)
    left_out: dict[Path, Reason] = field(default_factory=dict)

    def relative(self, path: Path) -> str:
        return os.path.relpath(path, self.folder)

    def add(self, top: Path, exclude: Sequence[str], *, with_tests: bool) -> None:
        for path in python_files(top):
            inner = path.relative_to(top).parts
            name = "/".join([import_name(top), *inner])
            spellings = (name, self.relative(path))
            if any(matches(spelling, pattern) for spelling in spellings for pattern in exclude):
                self.left_out[path] = Reason.EXCLUDED
            elif "tests" in inner and not with_tests:
                self.left_out[path] = Reason.TESTS
            else:
                self.place(name, path)

    def place(self, name: str, path: Path) -> None:
        *folders, _ = name.split("/")
        has_stub = path.suffix == ".py" and path.with_suffix(".pyi").exists()
        if "." in path.stem or not all(folder.isidentifier() for folder in folders):
            self.left_out[path] = Reason.UNIMPORTABLE
        # Only some checkers look at such a file.
        elif has_stub or is_package(path.with_suffix("")):
            self.left_out[path] = Reason.SHADOWED
        elif self.paths.setdefault(name, path) != path:
            self.left_out[path] = Reason.NAME_TAKEN

    def read(self) -> tuple[dict[str, bytes], list[str]]:
        """The files of the copy, and notes on how it differs from the folder."""
        if not self.paths:
            cause = f"Found no Python sources in {self.folder}. Name them with --source."
            raise TypebenchError("\n".join([cause, *self._left_out_notes()]))
        if sum(path.stat().st_size for path in self.paths.values()) > MAX_BYTES:
            raise TypebenchError(
                f"{self.folder} has over 1 GiB of source. Narrow it with --source."
            )
        files: dict[str, bytes] = {}
        configured = 0
        for name, path in self.paths.items():
            files[name], directives = _FILE_DIRECTIVE.subn(rb"\1 ", path.read_bytes())
            configured += bool(directives)
        notes = self._left_out_notes()
        if configured:
            notes.append(f"Files whose checker-configuration comments are disabled: {configured}")
        return files, notes

    def _left_out_notes(self) -> list[str]:
        chosen = set(self.paths.values())
        by_reason: dict[Reason, list[Path]] = defaultdict(list)
        for path in dict.fromkeys([*self.left_out, *self._everything()]):
            if path not in chosen:
                in_tests = any(is_test(Path(step)) for step in self.relative(path).split("/"))
                unchosen = Reason.TESTS if in_tests else Reason.OUTSIDE
                by_reason[self.left_out.get(path, unchosen)].append(path)
        return [self._note(reason, by_reason[reason]) for reason in Reason if by_reason[reason]]

    def _everything(self) -> list[Path]:
        try:
            return python_files(self.folder)
        except TypebenchError:
            # Too many to list, which is why the user named the sources.
            return []

    def _note(self, reason: Reason, paths: list[Path]) -> str:
        lines = sum(
            len(path.read_bytes().splitlines()) for path in paths if os.access(path, os.R_OK)
        )
        in_use = {parent for path in self.paths.values() for parent in path.parents}
        in_use |= {self.folder, *self.folder.parents}
        # The widest folder that holds nothing checked, or else the file itself.
        places = Counter(
            next(p for p in (*reversed(path.parents), path) if p not in in_use) for path in paths
        )
        shown = [self.relative(place) for place, _ in places.most_common(_PLACES_SHOWN)]
        more = f" and {len(places) - len(shown)} more" if len(places) > len(shown) else ""
        size = f"files: {len(paths):,}, lines: {lines:,}"
        return f"Left out {reason}: {', '.join(shown)}{more} ({size})"


def matches(path: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./")
    return fnmatch(path, pattern) or fnmatch(path, f"{pattern.rstrip('/')}/*")


def _named(folder: Path, sources: Sequence[str], layout: Layout) -> list[Path]:
    paths = [Path(os.path.abspath(folder / source)) for source in sources]
    tops: list[Path] = []
    for path in paths:
        if not path.exists():
            raise TypebenchError(f"The source {path} does not exist. Give a package or a module.")
        tops += layout.tops(path) if path == folder else layout.named(path)
    return [top for top in dict.fromkeys(tops) if not set(top.parents) & set(tops)]


def choose_sources(
    folder: Path,
    sources: Sequence[str] = (),
    exclude: Sequence[str] = (),
    *,
    tests: bool = False,
    nested_tests: bool = False,
    members: Collection[Path] = (),
) -> Sources:
    """`tests` adds all tests, and `nested_tests` only those inside the chosen packages."""
    layout = Layout(members, tests=tests)
    tops = _named(folder, sources, layout) if sources else layout.tops(folder)
    nested_tests = tests or nested_tests or any("tests" in Path(name).parts for name in sources)
    chosen = Sources(folder, [])
    taken: dict[str, Path] = {}
    # Packages come first, so that a script never displaces one.
    for top in sorted(tops, key=lambda top: not top.is_dir()):
        name = import_name(top).removesuffix(".pyi").removesuffix(".py")
        first = taken.setdefault(name, top)
        # Namespace packages merge, as they do when installed.
        may_merge = top.is_dir() and not (is_package(top) or is_package(first))
        clashes = first.parent != top.parent and not may_merge
        # Brought to the root from a folder of scripts, it would hide the real one from everyone.
        hides_stdlib = name in sys.stdlib_module_names and top.parent != folder and len(tops) > 1
        if clashes or (hides_stdlib and not is_test(top)):
            chosen.left_out |= dict.fromkeys(python_files(top), Reason.NAME_TAKEN)
        else:
            chosen.add(top, exclude, with_tests=nested_tests)
    in_use = {step for path in chosen.paths.values() for step in (path, *path.parents)}
    chosen.tops = [top for top in tops if top in in_use]
    return chosen


def read_libraries(folders: Iterable[Path], checked: Collection[str]) -> dict[str, bytes]:
    """The files of local packages, as they would be installed, other than the checked ones."""
    libraries: dict[str, bytes] = {}
    for folder in filter(Path.is_dir, dict.fromkeys(folders)):
        sources = choose_sources(folder)
        markers = {
            (import_name(top) / path.relative_to(top)).as_posix(): path
            for top in sources.tops
            for path in top.glob("**/py.typed")
        }
        for name, path in (sources.paths | markers).items():
            packages = [f"{parent}/__init__.py" for parent in Path(name).parents]
            owners = [name, *packages, *(f"{package}i" for package in packages)]
            if not any(owner in checked for owner in owners):
                libraries.setdefault(name, path.read_bytes())
    return libraries
