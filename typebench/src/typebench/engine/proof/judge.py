"""Decides, from its report on the planted copy, whether a checker did the whole job."""

import sys
from collections import defaultdict
from collections.abc import Iterable

from typebench.adapters.base import Adapter, Diagnostic
from typebench.contracts.models import Proof
from typebench.contracts.work import Project
from typebench.engine.proof.planting import ABSENT_MODULE, Place, Plant, may_stop_early

# Optional back ends import their libraries unguarded, but they are few of a project's files.
BROKEN_SHARE_OF_FILES = 0.05
# Where all that a project declares is installed, what it still lacks is optional by its own
# account, unless so much is missing that the declaration must be incomplete.
BROKEN_SHARE_OF_FILES_IF_DECLARED = 0.5


def _some(names: Iterable[str]) -> str:
    ordered = sorted(set(names))
    return ", ".join(ordered[:4]) + (f" and {len(ordered) - 4} more" if len(ordered) > 4 else "")


def _is_installed(module: str, project: Project) -> bool:
    """Whether its source is there to be found. Asks the file system, and no checker."""
    stem = module.replace(".", "/")
    spellings = [f"{stem}{end}" for end in (".py", ".pyi", "/__init__.py", "/__init__.pyi")]
    if any(name in project.files or name in project.libraries for name in spellings):
        return True
    paths = {folder / name for folder in project.interpreter.site_packages for name in spellings}
    return any(path.is_file() for path in paths - project.interpreter.hidden)


def _is_absent(package: str, project: Project) -> bool:
    """A compiled module without stubs is unresolved too, but installing cannot mend that."""
    return not any(
        (folder / package).exists() or any(folder.glob(f"{package}.*so"))
        for folder in project.interpreter.search_path
    )


def _judge_imports(
    proof: Proof,
    unresolved: list[tuple[str, Diagnostic]],
    project: Project,
    files: dict[str, bytes],
) -> None:
    own = {path.split("/")[0].partition(".")[0] for path in project.files | project.libraries}
    overlooked: set[str] = set()
    absent: dict[str, set[str]] = defaultdict(set)
    for module, diagnostic in unresolved:
        if module == ABSENT_MODULE or module.startswith(".") or diagnostic.path not in files:
            continue
        statement = files[diagnostic.path].splitlines()[diagnostic.line - 1 : diagnostic.line]
        if b"".join(statement).lstrip().startswith(b"from ."):
            continue
        package, is_unguarded = module.partition(".")[0], b"".join(statement)[:1].isalpha()
        if _is_installed(module, project):
            overlooked.add(module)
        elif (
            is_unguarded
            and package not in own | sys.stdlib_module_names
            and _is_absent(package, project)
        ):
            absent[diagnostic.path].add(package)
    if overlooked:
        proof.problems.append(f"could not resolve {_some(overlooked)}, which the environment holds")
    is_declared = project.info.environment_is_declared
    share = BROKEN_SHARE_OF_FILES_IF_DECLARED if is_declared else BROKEN_SHARE_OF_FILES
    if len(absent) > share * len(project.files) and not project.allow_unresolved:
        packages = _some(name for names in absent.values() for name in names)
        proof.broken_environment = (
            f"broken environment: {len(absent)} of {len(project.files)} files import modules "
            f"that are not installed ({packages}). Name the --extra or --group that has them, "
            "give an environment with --python, leave the files out with --exclude, or pass "
            "--allow-unresolved"
        )


def judge(
    adapter: Adapter,
    diagnostics: list[Diagnostic],
    plants: list[Plant],
    project: Project,
    files: dict[str, bytes],
    *,
    expect_absent_module: bool,
) -> Proof:
    """`files` is what the checker saw, and the diagnostics' paths are keys of it."""
    by_line: dict[tuple[str, int], list[Diagnostic]] = defaultdict(list)
    for diagnostic in diagnostics:
        by_line[diagnostic.path, diagnostic.line].append(diagnostic)
    missed = [
        plant
        for plant in plants
        if not any(map(plant.is_reported_by, by_line[plant.path, plant.line]))
    ]
    unreachable = {
        plant for plant in missed if plant.place is Place.END and may_stop_early(files[plant.path])
    }
    problems: list[str] = []
    planted_in = {plant.path for plant in plants}
    silent = planted_in - {plant.path for plant in set(plants) - set(missed)}
    if silent:
        count = f"{len(silent)} of {len(planted_in)}"
        problems.append(f"missed every error planted in {count} files ({_some(silent)})")
    unexplained = [p for p in missed if p not in unreachable and p.path not in silent]
    for place in Place:
        if paths := [plant.path for plant in unexplained if plant.place is place]:
            total = sum(plant.place is place for plant in plants)
            problems.append(
                f"missed {len(paths)} of {total} errors planted {place} ({_some(paths)})"
            )

    unresolved = [(name, d) for d in diagnostics if (name := adapter.unresolved_module(d))]
    modules = {name for name, _ in unresolved}
    if expect_absent_module and ABSENT_MODULE not in modules:
        problems.append("did not report a planted import of a missing module")
    proof = Proof(
        planted=len(plants),
        reported=len(plants) - len(missed),
        unreachable=len(unreachable),
        unresolved_imports=sorted(modules - {ABSENT_MODULE}),
        problems=problems,
    )
    _judge_imports(proof, unresolved, project, files)
    return proof
