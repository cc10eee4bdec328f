"""A throwaway environment that shows a checker only what it should see of a real one."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from typebench.contracts.work import Interpreter


def build_overlay(
    prefix: Path,
    interpreter: Interpreter,
    *,
    files: Mapping[str, bytes],
    folders: Sequence[Path] = (),
    first: Sequence[Path] = (),
) -> Path:
    """Make an environment at `prefix`, and return its interpreter.

    It holds `files`, and links to the interpreter's packages other than the `hidden` ones. The
    `.pth` files that make editable installs are replaced by one that lists `folders` and whatever
    remains of the interpreter's search path. Packages in the folders `first` hide its own.
    """
    shutil.rmtree(prefix, ignore_errors=True)
    packages = prefix / "lib" / f"python{interpreter.version}" / "site-packages"
    packages.mkdir(parents=True)
    base = interpreter.executable.resolve()
    (prefix / "bin").mkdir()
    for name in ("python", "python3"):
        (prefix / "bin" / name).symlink_to(base)
    (prefix / "pyvenv.cfg").write_text(
        f"home = {base.parent}\ninclude-system-site-packages = false\n"
        f"version = {interpreter.version}.0\n"
    )
    for name, content in files.items():
        (packages / name).parent.mkdir(parents=True, exist_ok=True)
        (packages / name).write_bytes(content)
    for folder in (*first, *interpreter.site_packages):
        _link_into(packages, folder, interpreter.hidden)
    listed = [*folders, *interpreter.editable_paths]
    (packages / "typebench.pth").write_text("".join(f"{folder}\n" for folder in listed))
    return prefix / "bin" / "python"


def _link_into(destination: Path, source: Path, hidden: frozenset[Path]) -> None:
    for entry in source.iterdir():
        link = destination / entry.name
        if entry in hidden or entry.suffix == ".pth" or link.is_symlink():
            continue
        # A namespace package may be part local and part installed.
        is_shared = link.is_dir() or any(path.is_relative_to(entry) for path in hidden)
        if entry.is_dir() and is_shared:
            if not (link / "__init__.py").exists():
                link.mkdir(exist_ok=True)
                _link_into(link, entry, hidden)
        elif not link.exists():
            link.symlink_to(entry)
