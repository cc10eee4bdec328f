"""A project's own checker configurations: which files they check, and the copy they run in."""

import configparser
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from glob import glob
from pathlib import Path

from typebench.adapters import ADAPTERS
from typebench.contracts.errors import TypebenchError
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.work import Configuration, OwnLayout
from typebench.corpus.layout import is_generated, is_package, python_files
from typebench.corpus.sources import MAX_BYTES, Reason, Sources, matches

# Configurations, baselines and whatever a plugin reads are far smaller.
_LARGEST_OTHER_FILE = 4 * 2**20


def find_configurations(
    folders: Iterable[Path], *, strict: bool
) -> tuple[Path | None, dict[str, Configuration]]:
    """The first of these folders that configures any checker, and its configurations."""
    for folder in folders:
        found: dict[str, Configuration] = {}
        for name, adapter in ADAPTERS.items():
            try:
                if configuration := adapter.find_configuration(folder):
                    found[name] = configuration
            except (TypebenchError, AttributeError, TypeError, ValueError, configparser.Error) as e:
                if strict:
                    raise TypebenchError(f"Correct {name}'s configuration in {folder}: {e}") from e
                found[name] = Configuration("a file that cannot be read")
        if found:
            return folder, found
    return None, {}


def describe_configuration(configuration: Configuration) -> str:
    plugins = ", ".join(configuration.plugins)
    return configuration.file + (f" (plugins: {plugins})" if plugins else "")


def _target_files(target: str, home: Path, sources: Sources) -> list[Path]:
    """A target is a path, a glob, or the dotted name of a package or module."""
    target = target.replace("$MYPY_CONFIG_FILE_DIR", ".")
    paths = [
        Path(os.path.abspath(home / path)) for path in glob(target, root_dir=home, recursive=True)
    ]
    if paths:
        return [file for path in paths if path.is_relative_to(home) for file in python_files(path)]
    pattern = re.compile(re.escape(target.replace(".", "/")) + r"(?:/|\.pyi?$)")
    return [path for name, path in sources.paths.items() if pattern.match(name)]


def _checked_by(configuration: Configuration, home: Path, sources: Sources) -> list[Path]:
    files = [f for target in configuration.targets for f in _target_files(target, home, sources)]
    return _not_excluded(
        files if configuration.targets else sources.paths.values(), configuration, home
    )


def _not_excluded(paths: Iterable[Path], configuration: Configuration, home: Path) -> list[Path]:
    try:
        patterns = [re.compile(pattern) for pattern in configuration.excluded]
    except re.error as error:
        raise TypebenchError(f"Correct the exclude in {configuration.file}: {error}") from None
    return [
        path
        for path in paths
        if not any(pattern.search(os.path.relpath(path, home)) for pattern in patterns)
    ]


def _import_root(path: Path) -> Path:
    return next(parent for parent in path.parents if not is_package(parent))


def follow_configurations(
    spec: ProjectSpec, sources: Sources, home: Path, configurations: dict[str, Configuration]
) -> OwnLayout:
    """Narrow or widen `sources` to what any configuration checks, and copy the folder."""
    if spec.sources or not home.is_relative_to(sources.folder):
        # The user asked for a part, and paths on a command line override a configuration's.
        configurations = {name: replace(c, targets=()) for name, c in configurations.items()}
    if outside := [top for top in sources.tops if not top.is_relative_to(home)]:
        raise TypebenchError(
            f"{outside[0]} is outside {home}, which holds the configuration. Give that folder."
        )

    def is_excluded(path: Path) -> bool:
        is_named = any(matches(sources.relative(path), pattern) for pattern in spec.exclude)
        return is_named or sources.left_out.get(path) is Reason.EXCLUDED

    wanted = {path for c in configurations.values() for path in _checked_by(c, home, sources)}
    unchecked = {name: path for name, path in sources.paths.items() if path not in wanted}
    beyond = sorted(wanted - set(sources.paths.values()) - set(sources.left_out))
    for path in beyond:
        if not is_excluded(path):
            sources.place(path.relative_to(_import_root(path)).as_posix(), path)
    for name, path in unchecked.items():
        del sources.paths[name]
        sources.left_out[path] = Reason.CONFIGURATION
    added = sorted(set(beyond) & set(sources.paths.values()))

    def targets(configuration: Configuration) -> tuple[str, ...]:
        if configuration.targets:
            return ()
        # Checkers apply their excludes to folders only, and not to a file that is named.
        paths = [*sources.tops, *_not_excluded(added, configuration, home)]
        return tuple(os.path.relpath(path, home) for path in paths)

    return OwnLayout(
        files=_read_folder(home, [path for path in python_files(home) if is_excluded(path)]),
        configurations=configurations,
        targets={name: targets(configuration) for name, configuration in configurations.items()},
        import_roots=tuple({os.path.relpath(top.parent, home): None for top in sources.tops}),
        unchecked={name: path.read_bytes() for name, path in unchecked.items()},
    )


def _read_folder(home: Path, excluded: Sequence[Path]) -> dict[str, bytes]:
    """Links are copied as files, so that nothing in the copy leads back to the user's folder."""
    files: dict[str, bytes] = {}
    skipped = set(excluded)
    total = 0
    for parent, folders, names in os.walk(home):
        # basedpyright keeps its baseline in a hidden folder.
        folders[:] = [n for n in folders if n[1:] in ADAPTERS or not is_generated(Path(parent, n))]
        for path in filter(Path.is_file, (Path(parent, name) for name in names)):
            size = path.stat().st_size
            if path not in skipped and (size < _LARGEST_OTHER_FILE or path.suffix == ".py"):
                total += size
                if total > MAX_BYTES:
                    raise TypebenchError(f"{home} holds over 1 GiB. Give a clean checkout of it.")
                files[path.relative_to(home).as_posix()] = path.read_bytes()
    return files
