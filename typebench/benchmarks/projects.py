"""How many real projects `typebench compare` ranks with no project options. See docs/benchmarks.md.

Each project's result is kept in FOLDER/results, so a run that was cut short carries on.
"""

import argparse
import subprocess
import tomllib
from email import message_from_string
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from typebench import Plan, ProjectSpec, TypebenchError, compare, load_plan, load_results, locate
from typebench.contracts.models import ProjectInfo
from typebench.contracts.progress import SILENT
from typebench.corpus.releases import unpack_release


def folder_of(project: ProjectSpec, checkouts: Path) -> Path:
    if project.pypi:
        return unpack_release(project.pypi, None, SILENT)
    folder = checkouts / project.name
    if not folder.exists():
        subprocess.run(["git", "clone", "--quiet", project.git or "", folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", project.commit or ""], cwd=folder, check=True)
    return folder


def declared(folder: Path) -> tuple[str, list[str]] | None:
    """The required Python and packages, read without typebench's readers so as to check them."""
    if (file := folder / "PKG-INFO").exists():
        fields = message_from_string(file.read_text("utf-8"))
        return fields.get("Requires-Python", ""), fields.get_all("Requires-Dist") or []
    file = folder / "pyproject.toml"
    document = tomllib.loads(file.read_text("utf-8")) if file.exists() else {}
    table = document.get("project")
    if not table:
        return None
    # A workspace's members are checked as sources, and are not installed.
    sources = document.get("tool", {}).get("uv", {}).get("sources", {})
    lines = table.get("dependencies", [])
    external = [line for line in lines if Requirement(line).name not in sources]
    return table.get("requires-python", ""), external


def unmet(folder: Path, info: ProjectInfo) -> list[str] | None:
    """What the project declares and its environment lacks. None if it has no standard metadata."""
    if not (declaration := declared(folder)):
        return None
    python, requirements = declaration
    full_version = f"{info.python_version}.99"
    target = {"python_version": info.python_version, "python_full_version": full_version}
    pins = (pin.partition("==") for pin in info.packages)
    installed = {canonicalize_name(name): version for name, _, version in pins}
    problems = [] if full_version in SpecifierSet(python) else [f"Python {python}"]
    for requirement in map(Requirement, requirements):
        if not requirement.marker or requirement.marker.evaluate(target | {"extra": ""}):
            version = installed.get(canonicalize_name(requirement.name))
            if not (version and requirement.specifier.contains(version, prereleases=True)):
                problems.append(str(requirement))
    if (file := folder / "uv.lock").exists():
        packages = tomllib.loads(file.read_text("utf-8"))["package"]
        locked = {(package["name"], package.get("version")) for package in packages}
        names = installed.keys() & {name for name, _ in locked}
        problems += [f"{n} as locked" for n in sorted(names) if (n, installed[n]) not in locked]
    return problems


def try_project(project: ProjectSpec, plan: Plan, place: Path) -> bool:
    """Prints the project's row. True if every checker was ranked and nothing declared is unmet."""
    output = place / "results" / f"{project.name}.json"
    try:
        folder = folder_of(project, place / "checkouts")
        if not (output.exists() and load_results(output).complete):
            output.unlink(missing_ok=True)
            spec = locate(project.pypi or str(folder))
            compare(plan.model_copy(update={"projects": [spec]}), output)
    except TypebenchError as error:
        print(f"| {project.name} | | | | refused: {' '.join(str(error).split())} |", flush=True)
        return False
    runs = load_results(output).runs
    info = runs[0].project_info
    assert info
    problems = [f"{run.tool}: {run.error_detail}" for run in runs if not run.rank]
    missing = unmet(folder, info)
    problems += [f"unmet: {line}" for line in missing or ()]
    outcome = "; ".join(problems) or ("ranked" if missing == [] else "ranked (no metadata)")
    size = f"{info.files:,} | {info.python_version} | {len(info.packages)}"
    print(f"| {project.name} | {size} | {' '.join(outcome.split())} |", flush=True)
    return not problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the checkouts and the results")
    parser.add_argument("--tool", action="append", help="instead of those in projects.toml")
    parser.add_argument("--only", action="append", help="a project's name")
    options = parser.parse_args()
    plan = load_plan(Path(__file__).with_suffix(".toml"))
    plan.tools = options.tool or plan.tools
    projects = [p for p in plan.projects if not options.only or p.name in options.only]
    (options.folder / "results").mkdir(parents=True, exist_ok=True)
    print("| Project | Files | Python | Packages | Outcome |\n|---|--:|---|--:|---|")
    ranked = sum(try_project(project, plan, options.folder) for project in projects)
    print(f"\n{ranked} of {len(projects)} ranked")


if __name__ == "__main__":
    main()
