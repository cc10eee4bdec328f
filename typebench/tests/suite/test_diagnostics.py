"""What real checkers report, and what differs between two lists."""

import pytest

from typebench.contracts.reports import DiagnosticsResult
from typebench.contracts.runconfig import ProjectSpec
from typebench.suite.gate import GateSettings, ab

SOURCE = """\
def scale(value: int) -> int:
    return value


both: int = "one"
long = scale(
    "two",
)
only_ty: int = "three"  # zuban: ignore
only_zuban: int = "four"  # ty: ignore
"""


@pytest.fixture
def diagnose(cli, tmp_path, write_tree):
    def run(*options, files=()):
        project = write_tree(tmp_path / "app", {"src/app/main.py": SOURCE, **dict(files)})
        result = cli("diagnostics", project, "--output", tmp_path / "out.json", *options)
        return result, DiagnosticsResult.model_validate_json((tmp_path / "out.json").read_text())

    return run


def words(output):
    return " ".join(output.split())


def test_a_switch_lists_what_is_new_and_lost_at_the_users_paths(diagnose):
    result, stored = diagnose("--tool", "ty", "--current", "zuban")
    assert result.exit_code == 0, result.output
    statements = {c.run.tool: [m.statement for m in c.messages] for c in stored.checkers}
    assert statements == {"ty": [5, 6, 9], "zuban": [5, 6, 10]}
    shown = words(result.stdout)
    assert "invalid-assignment 2, invalid-argument-type 1" in shown
    assert "src/app/main.py 3 3" in shown
    assert "src/app/main.py:5: all src/app/main.py:6: all" in shown
    assert "new src/app/main.py:9:" in shown
    assert "lost src/app/main.py:10:" in shown
    assert f"{stored.checkers[0].run.label} 1 1 2 Counts are not ranked" in shown


def test_the_configured_checker_is_the_one_in_use(diagnose):
    result, stored = diagnose("--tool", "ty --error-on-warning", files={"ty.toml": ""})
    assert [checker.run.label for checker in stored.checkers] == [stored.current]
    assert "These are stock rules" in result.stdout


def test_a_failed_checker_is_shown_as_failed_and_never_as_clean(diagnose, script):
    source = "import os\nprint('ty 9\\nAll checks passed!')\nos.write(2, b'INFO Indexed 1 file')"
    result, stored = diagnose("--tool", "zuban", "--current", script("cheat", source))
    assert [checker.run.tool for checker in stored.finished] == ["zuban"]
    assert "ty 9 is in use and failed" in result.stdout
    assert "did not prove the work" in result.stdout
    assert "Switching" not in result.stdout


def test_the_gate_lists_what_appeared_and_vanished_but_not_what_moved(small, git):
    module = small / "shop/prices.py"
    clean = module.read_text()
    module.write_text(f'{clean}stays: int = ""\ngoes: str = 1\n')
    git(small, "init", "-q")
    git(small, "add", ".")
    git(small, "commit", "-qm", "first")
    module.write_text(f'comes: bytes = 1\n\n{clean}stays: int = ""\n')
    project = ProjectSpec(name="small", path=str(small))
    gate = ab(project, "HEAD", "git:", tool="ty", settings=GateSettings(budget=0.001))
    change = gate.diagnostics
    assert [(m.path, m.line) for m in change.appeared] == [("shop/prices.py", 1)]
    assert [(m.path, m.line) for m in change.vanished] == [("shop/prices.py", 4)]
    assert gate.passed


def test_a_project_with_pyrights_file_uses_pyright(diagnose):
    _, found = diagnose("--tool", "ty", files={"pyrightconfig.json": "{}"})
    assert found.current.startswith("pyright ")
