"""A project's own configuration, and a SPEC's own arguments, on the real checkers."""

import pytest

from typebench import Plan, ProjectSpec, TypebenchError, compare, prepare
from typebench.adapters import ADAPTERS
from typebench.present.text import Comparison

FILES = {
    "src/gen/__init__.py": 'x: int = "one"\n',
    "src/gen/templates/model.py": "class {{ name }}:\n    pass\n",
}
CONFIGURATIONS = {
    "basedpyright": '[tool.basedpyright]\ninclude = ["src"]\nexclude = ["**/templates"]\n'
    'reportAssignmentType = "warning"',
    "mypy": '[tool.mypy]\nfiles = "src"\nexclude = ["gen/templates/"]',
    "pyrefly": '[tool.pyrefly]\nproject-includes = ["src"]\nproject-excludes = ["**/templates"]',
    "pyright": '[tool.pyright]\ninclude = ["src"]\nexclude = ["**/templates"]',
    "ty": '[tool.ty.src]\ninclude = ["src"]\nexclude = ["**/templates"]',
    "zuban": '[tool.zuban]\nfiles = "src"\nexclude = ["gen/templates/"]',
}
PLUGIN = """
import pathlib
import app  # as Django's plugin does
from mypy.plugin import Plugin

pathlib.Path(__file__).with_name("ran").touch()

class Everything(Plugin):
    def get_function_hook(self, fullname):
        if fullname == "app.magic":
            return lambda context: context.api.named_generic_type("builtins.int", [])

def plugin(version):
    return Everything
"""


def measure(folder, tools, **options):
    project = ProjectSpec(name="app", path=str(folder), **options)
    rounds = {"runs": 1, "warmup": 0, "memory_runs": 0, "thread_modes": ["pinned"]}
    runs = compare(Plan(projects=[project], tools=tools, **rounds)).runs
    return runs, "\n".join(Comparison(runs).notes)


@pytest.mark.parametrize("tool", ADAPTERS)
def test_a_checker_follows_its_configuration(tool, tmp_path, write_tree):
    write_tree(tmp_path, FILES | {"pyproject.toml": CONFIGURATIONS[tool]})
    (run,), notes = measure(tmp_path, [tool], as_configured=True)
    assert (run.rank, run.files, run.diagnostics) == (1, 1, 1), run.error_detail
    assert f"Configured by the project: {tool}: pyproject.toml" in notes
    assert "by the project's configuration: src/gen/templates" in run.project_info.notes[0]


def test_the_others_get_the_same_files_and_skipped_work_is_reported(tmp_path, write_tree):
    write_tree(tmp_path, FILES | {"pyproject.toml": CONFIGURATIONS["mypy"]})
    (mypy, ty), notes = measure(tmp_path, ["mypy", "ty"], as_configured=True)
    assert mypy.files == ty.files == 1
    assert mypy.rank
    assert (len(mypy.proof.skipped), ty.proof.skipped) == (1, [])
    assert mypy.timing.lines_per_s is None
    assert "The work differs" in notes
    assert "missed 1 of 1 errors planted in unannotated functions (src/gen/__init__.py)" in notes
    assert "With stock rules on the same files: ty" in notes


def test_files_that_one_configuration_names_go_to_those_that_name_none(small, write_tree):
    settings = "[tool.pyrefly]\nproject-includes = ['tests']\n"
    settings += "[tool.ty.src]\nexclude = ['tests/b.py']\n"
    write_tree(small, {"tests/a.py": "", "tests/b.py": "", "pyproject.toml": settings})
    (pyrefly, ty, zuban), notes = measure(small, ["pyrefly", "ty", "zuban"], as_configured=True)
    assert (pyrefly.files, ty.files, zuban.files) == (2, 4, 5)
    assert "missed every error planted in 1 of 5 files (tests/b.py)" in notes


def test_a_stock_run_cites_the_users_lines_and_says_what_it_ignored(tmp_path, write_tree):
    write_tree(tmp_path, FILES | {"pyproject.toml": CONFIGURATIONS["mypy"]})
    (mypy,), notes = measure(tmp_path, ["mypy"])
    assert "src/gen/templates/model.py:1: error" in mypy.error_detail
    assert "--exclude src/gen/templates/model.py" in mypy.error_detail
    assert "Ignored the project's configuration (mypy: pyproject.toml)" in notes
    (ty,), notes = measure(tmp_path, ["ty"], exclude=["src/gen/templates/model.py"])
    assert ty.files == 1
    assert "Ignored" not in notes


def test_a_plugin_runs_only_as_configured_and_only_in_a_copy(tmp_path, write_tree):
    files = {
        "app/__init__.py": "def magic() -> str:\n    return ''\n\nx: int = magic()\n",
        "scripts/magic_plugin.py": PLUGIN,
        "mypy.ini": "[mypy]\nplugins = scripts/magic_plugin.py",
    }
    before = sorted(write_tree(tmp_path, files).rglob("*"))
    (stock,), notes = measure(tmp_path, ["mypy"])
    (configured,), _ = measure(tmp_path, ["mypy"], as_configured=True)
    assert (stock.diagnostics, configured.diagnostics) == (1, 0), configured.error_detail
    assert "plugins: scripts/magic_plugin.py" in notes
    assert sorted(tmp_path.rglob("*")) == before


def test_a_broken_configuration_stops_only_a_run_as_configured(small):
    (small / "pyrightconfig.json").write_text("{")
    assert prepare(ProjectSpec(name="app", path=str(small))).files
    with pytest.raises(TypebenchError, match="pyright's configuration"):
        prepare(ProjectSpec(name="app", path=str(small), as_configured=True))


def test_two_settings_of_one_checker_are_compared(small):
    (small / "shop/wrong.py").write_text('x: int = "one"\n')
    (stock, lax), notes = measure(small, ["zuban", "zuban --no-check-untyped-defs"])
    assert (stock.label, lax.label) == ("zuban 0.11.1", "zuban 0.11.1 --no-check-untyped-defs")
    assert stock.rank
    assert lax.rank
    assert (len(stock.proof.skipped), len(lax.proof.skipped)) == (0, 1)
    assert f"{lax.label} did less work" in notes
