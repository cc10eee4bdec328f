"""Ways in which a real checker does less work than it seems to.

Each is shown twice: typebench's set-up avoids it, and the proof catches it when that set-up is
taken away.
"""

import subprocess
import sys
import tempfile
import venv
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from typebench.adapters import ADAPTERS
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.taxonomy import Scenario, ThreadMode, Timer
from typebench.corpus.projects import prepare
from typebench.engine.collector import run_single
from typebench.engine.processes import usable_cpus
from typebench.engine.trials.base import Conditions
from typebench.engine.trials.command import CommandTrial

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
WRONG = 'x: int = "one"\n'
AWKWARD_FOLDERS = ("venv", "dist", "build", "node_modules", "site-packages", ".hidden")
# What the checkers print when they fail or finish.
ALARMS = (
    "An internal error occurred while checking",
    "Config file could not be parsed",
    "fatal[panic] thread main panicked at x",
    "Traceback (most recent call last):",
    "error: INTERNAL ERROR --",
    "Failed to query interpreter",
    "MemoryError",
    "All checks passed!",
    "Success: no issues found in 0 source files",
    "INFO 0 modules",
)
TRAPS = {
    ".gitignore": "ignored.py\n",
    "pyproject.toml": "[tool.mypy]\nignore_errors = true\n[tool.pyright]\nignore = ['pkg']\n",
    "pkg/.gitignore": "ignored.py\n",
    "pkg/__init__.py": "import dependency\n",
    "pkg/ignored.py": "",
    "pkg/b.py": WRONG,
    "pkg/b.pyi": "x: int\n",
    "pkg/windows.py": 'import sys\nassert sys.platform == "win32"\n',
    "pkg/silenced.py": "# type: ignore\n# mypy: ignore-errors\n# pyrefly: ignore-errors\n",
    "pkg/versioned.py": f"import sys\nif sys.version_info >= (3, 13):\n    {WRONG}",
    "pkg/one/util.py": "",
    "pkg/two/util.py": "",
    "pkg/real/dist/__init__.py": "",
    "pkg/real/venv/__init__.py": "",
    "pkg/real/build/__init__.py": "",
    **{f"pkg/{folder}/stray.py": WRONG for folder in AWKWARD_FOLDERS},
}


@pytest.fixture(scope="module")
def project(tmp_path_factory, write_tree):
    folder = write_tree(tmp_path_factory.mktemp("traps"), TRAPS)
    venv.create(folder / ".venv", symlinks=True)
    (packages,) = folder.glob(".venv/lib/*/site-packages")
    write_tree(packages, {"dependency/__init__.py": "", "dependency/py.typed": ""})
    return prepare(ProjectSpec(name="traps", path=str(folder), python_version="3.13"))


@pytest.fixture
def inside_ignored_repository(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_text("ignored.py\n")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def measure(adapter, project):
    return run_single(
        adapter,
        "traps",
        ThreadMode.PINNED,
        warmup=0,
        runs=1,
        timeout=120,
        prepared=project,
        memory_runs=0,
    )


def sabotaged(adapter, old, new):
    """The adapter with `old` replaced in its command and configuration."""

    class Sabotaged(type(adapter)):
        def command(self, config):
            return [*filter(None, (word.replace(old, new) for word in adapter.command(config)))]

        def config_files(self, config):
            return {n: text.replace(old, new) for n, text in adapter.config_files(config).items()}

    return Sabotaged(adapter.installation)


def with_files(project, files):
    files = project.files | {name: text.encode() for name, text in files.items()}
    return replace(project, files=files, info=project.info.model_copy(update={"files": len(files)}))


def assert_caught(result, reason):
    assert (result.result_class, result.failure_phase) == ("failed{env}", "proof")
    assert reason in result.error_detail
    assert result.timing is None


@pytest.mark.parametrize("tool", ADAPTERS)
def test_every_checker_does_the_same_work(tool, checker, project, inside_ignored_repository):
    result = measure(checker(tool), project)
    assert result.result_class == "diagnostics", result.error_detail
    assert result.files == project.info.files == 11
    # The one in versioned.py, which shows that the target version arrived.
    assert result.diagnostics == 1
    assert result.proof.unresolved_imports == []
    assert result.proof.unreachable == (0 if tool == "pyrefly" else 1)
    assert result.proof.reported + result.proof.unreachable == result.proof.planted == 42


@pytest.mark.parametrize(
    ("tool", "old", "new", "reason"),
    [
        ("pyrefly", 'preset = "default"', 'preset = "basic"', "missed every error planted"),
        ("pyrefly", "defs = true", "defs = false", "in unannotated functions"),
        ("mypy", "--check-untyped-defs", "", "in unannotated functions"),
        ("zuban", "defs = true", "defs = false", "in unannotated functions"),
        ("ty", "ignore-files = false", "ignore-files = true", "checked 10 of 11 files"),
        ("ty", '"!**/dist/", ', "", "checked 10 of 11 files"),
        ("zuban", ".venv/bin", "nowhere", "could not resolve dependency"),
        ("pyright", ".venv/bin/python", "nowhere", "could not resolve dependency"),
    ],
)
def test_a_checker_set_up_to_do_less_is_caught(
    tool, old, new, reason, checker, project, inside_ignored_repository, monkeypatch
):
    monkeypatch.setattr(CommandTrial, "variables", lambda _: {})
    assert_caught(measure(sabotaged(checker(tool), old, new), project), reason)


def test_pyrefly_finding_nothing_under_a_parent_gitignore_is_a_failure(
    checker, project, inside_ignored_repository, tmp_path
):
    (tmp_path / ".gitignore").write_text("*\n")
    assert measure(checker("pyrefly"), project).timing
    naive = sabotaged(checker("pyrefly"), "use-ignore-files = false", "")
    assert measure(sabotaged(naive, "pkg", ""), project).result_class == "failed{env}"


@pytest.mark.parametrize(
    ("tool", "files", "reason"),
    [
        ("zuban", {"pkg/b.py": ""}, "checked 11 of 12 files"),
        ("ty", {"pkg/node_modules/stray.py": ""}, "checked 11 of 12 files"),
        ("mypy", {"pkg/silenced.py": "# mypy: ignore-errors\n"}, "(pkg/silenced.py)"),
    ],
)
def test_files_that_staging_would_have_fixed_are_caught(tool, files, reason, checker, project):
    assert_caught(measure(checker(tool), with_files(project, files)), reason)


def test_mypy_stopping_at_a_syntax_error_is_a_failure(checker, project):
    result = measure(checker("mypy"), with_files(project, {"pkg/broken.py": "def (:\n"}))
    assert (result.result_class, result.failure_phase) == ("failed{env}", "probe")
    assert "pkg/broken.py" in result.error_detail


@pytest.mark.parametrize("tool", ADAPTERS)
def test_the_users_text_cannot_disqualify_a_checker(tool, checker, project):
    source = "from typing import Literal\n" + "".join(
        f"def f{n}(x: Literal[{alarm!r}]) -> Literal[0]:\n    return x\n"
        for n, alarm in enumerate(ALARMS)
    )
    result = measure(checker(tool), with_files(project, {"pkg/messages.py": source}))
    assert result.result_class == "diagnostics", result.error_detail
    assert result.diagnostics == len(ALARMS) + 1


def test_a_real_crash_is_recorded(checker, project):
    nested = with_files(project, {"pkg/deep.py": f"x = {'[' * 5000}{']' * 5000}\n"})
    assert measure(checker("zuban"), nested).result_class == "failed{crash}"


def test_a_broken_environment_is_caught_unless_allowed(checker, project):
    broken = with_files(project, {"pkg/needs.py": "import absent_library\n"})
    refused = measure(checker("ty"), broken)
    assert (refused.failure_phase, refused.timing) == ("project", None)
    assert "absent_library" in refused.error_detail
    allowed = measure(checker("ty"), replace(broken, allow_unresolved=True))
    assert allowed.timing
    assert allowed.proof.unresolved_imports == ["absent_library"]


def test_a_guarded_optional_import_is_not_a_broken_environment(checker, project):
    source = "try:\n    import absent_library\nexcept ImportError:\n    pass\n"
    assert measure(checker("ty"), with_files(project, {"pkg/optional.py": source})).timing


def staged(adapter, project, cores, folder, scenario=Scenario.COLD):
    trial = CommandTrial(adapter, project, Conditions(scenario, cores, (), 120), folder)
    trial.stage(project.files)
    return trial


def watched(trial, watch, **options):
    return replace(trial.invocation(), **options).run(watch=watch)


@pytest.mark.parametrize("tool", ["mypy", "pyright"])
def test_workers_die_with_an_interrupted_run(tool, checker, project, is_running, wait_until):
    family = []

    def interrupt_once_workers_exist(launcher):
        with suppress(psutil.Error):
            family[:] = psutil.Process(launcher).children(recursive=True)
        if len(family) >= 3:
            raise KeyboardInterrupt

    with tempfile.TemporaryDirectory() as folder, pytest.raises(KeyboardInterrupt):
        trial = staged(checker(tool), project, 2, Path(folder))
        trial.use_workers(True)
        watched(trial, interrupt_once_workers_exist)
    if sys.platform == "linux":
        assert not any(is_running(process.pid) for process in family)
    wait_until(lambda: not any(is_running(process.pid) for process in family))


@linux_only
@pytest.mark.parametrize("tool", ["pyrefly", "ty", "zuban"])
def test_thread_flags_arrive_but_only_affinity_means_one_core(tool, checker, project, tmp_path):
    busy = with_files(project, {"pkg/busy.py": "import asyncio\nx = sorted([1])[0]\n" * 1500})

    def observe(cores, cpus):
        threads, allowed = [0], set()

        def look(launcher):
            with suppress(psutil.Error):
                for process in psutil.Process(launcher).children():
                    threads.append(process.num_threads())
                    allowed.update(process.cpu_affinity())

        watched(staged(checker(tool), busy, cores, tmp_path), look, cpus=cpus)
        return max(threads), allowed

    one_cpu = usable_cpus()[-1:]
    (one, allowed), (four, _) = observe(1, one_cpu), observe(4, ())
    assert 1 < one < four
    assert allowed == set(one_cpu)


@pytest.mark.parametrize(("scenario", "survives"), [(Scenario.COLD, False), (Scenario.WARM, True)])
def test_a_mypy_cache_never_survives_into_a_cold_run(
    scenario, survives, checker, project, tmp_path
):
    trial = staged(checker("mypy"), project, 2, tmp_path, scenario)
    trial.use_workers(True)
    assert not trial.time(Timer.LAUNCHER).result_class.failed
    leftover = trial.config.cache_dir / "mypy" / "leftover"
    leftover.touch()
    assert not trial.time(Timer.LAUNCHER).result_class.failed
    assert leftover.exists() is survives


def test_a_compiled_dependency_without_stubs_is_not_a_broken_environment(checker, project):
    (project.interpreter.search_path[-1] / "compiled.abi3.so").touch()
    result = measure(checker("ty"), with_files(project, {"pkg/fast.py": "import compiled\n"}))
    assert result.timing, result.error_detail
