import re
import subprocess
import sys
import venv

import pytest

from typebench.contracts.errors import TypebenchError
from typebench.contracts.runconfig import ProjectSpec
from typebench.corpus.catalog import CORPUS, LOCKS
from typebench.corpus.projects import locate, prepare


def test_declared_dependencies_are_installed_outside_the_project(small):
    (small / "pyproject.toml").write_text('[project]\ndependencies = ["six==1.16.0"]')
    project = prepare(ProjectSpec(name="small", path=str(small / "shop")))
    assert project.info.packages == ["six==1.16.0"]
    assert not project.interpreter.executable.is_relative_to(small)


def test_the_projects_own_environment_comes_first(small):
    (small / "requirements.txt").write_text("six==1.16.0")
    venv.create(small / ".venv", symlinks=True)
    project = prepare(ProjectSpec(name="small", path=str(small)))
    assert project.interpreter.executable == small / ".venv/bin/python"
    assert project.info.python_version == f"3.{sys.version_info.minor}"


def test_a_missing_interpreter_is_refused_before_any_checker_runs(small):
    with pytest.raises(TypebenchError, match="interpreter"):
        prepare(ProjectSpec(name="small", path=str(small), python=str(small / "nope")))


@pytest.mark.parametrize("name", CORPUS)
def test_corpus_locks_pin_everything_with_hashes(name):
    entries = (LOCKS / f"{name}.txt").read_text().replace("\\\n", "").splitlines()
    assert any(entry.startswith(CORPUS[name].release.replace(".py=", "-py=")) for entry in entries)
    assert all(re.match(r"[\w.-]+==.* --hash=sha256:", entry) for entry in entries)
    assert not any("://" in entry for entry in entries)


def test_corpus_project_is_not_also_installed():
    project = prepare(ProjectSpec(name="click"))
    assert (project.info.files, project.info.lines) == (17, 12_706)
    assert not [
        file for path in project.interpreter.search_path for file in path.glob("click/*.py")
    ]


def test_a_project_can_come_from_pypi():
    assert list(prepare(locate("six==1.16.0")).files) == ["six.py"]


def test_latest_is_spelt_out_as_the_newest_release(publish):
    for version in ("1.9", "1.10", "2.0a1"):
        publish("lib", version)
    assert locate("lib==latest").pypi == "lib==1.10"
    with pytest.raises(TypebenchError, match="newest release"):
        locate("absent==latest")


def test_a_project_can_come_from_a_git_commit(small, tmp_path, monkeypatch):
    monkeypatch.setenv("TYPEBENCH_CACHE", str(tmp_path / "cache"))
    git = ["git", "-C", small, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        subprocess.run([*git, *command], check=True)
    (small / "shop/later.py").touch()
    assert prepare(ProjectSpec(name="small", git=str(small), commit="HEAD")).info.files == 3
    with pytest.raises(TypebenchError, match="revision"):
        prepare(ProjectSpec(name="small", git=str(small), commit="--help"))


def test_a_clean_checkout_and_its_commit_hold_the_same_files(small, git, write_tree):
    rules = {".gitignore": "*_pb2.py\n", ".gitattributes": "shop/cart.py export-ignore\n"}
    write_tree(small, {**rules, "shop/api_pb2.py": "size = 1\n"})
    (small / "shop/alias.py").symlink_to("prices.py")
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        git(small, *command)

    def digest(commit):
        return prepare(ProjectSpec(name="small", path=str(small), commit=commit)).info.digest

    committed = digest("HEAD")
    assert digest(None) == committed
    (small / "shop/new.py").write_text("size = 2\n")
    assert digest(None) != digest("HEAD") == committed


@pytest.mark.parametrize("commit", [None, "HEAD"])
def test_a_repository_that_is_itself_a_package_keeps_its_requirements(
    tmp_path, git, write_tree, commit
):
    files = {"__init__.py": "", "main.py": "import six\n", "requirements.txt": "six==1.16.0"}
    addon = write_tree(tmp_path / "addon", files)
    write_tree(tmp_path / "neighbour", {"requirements.txt": "six==1.15.0"})
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        git(addon, *command)
    project = prepare(ProjectSpec(name="addon", path=str(addon), commit=commit))
    assert project.info.packages == ["six==1.16.0"]


def test_a_named_environment_spares_reading_a_broken_manifest(small):
    (small / "setup.cfg").write_text("[options")
    with pytest.raises(TypebenchError, match="--python"):
        prepare(ProjectSpec(name="small", path=str(small)))
    venv.create(small.parent / "env", symlinks=True)
    spec = ProjectSpec(name="small", path=str(small), python=str(small.parent / "env"))
    assert prepare(spec).info.files == 3
