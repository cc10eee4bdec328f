import json
import venv

import pytest

from typebench.adapters import ADAPTERS
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.taxonomy import ThreadMode
from typebench.corpus.projects import prepare
from typebench.engine.collector import run_single

APP = '[project]\nname = "app"\nversion = "0"\ndependencies = ["secret", "plugin"]\n'
SECRET = {
    "secret/pyproject.toml": '[project]\nname = "Secret"\ndependencies = ["public"]',
    "secret/setup.py": "raise SystemExit('the project was run')",
    "secret/src/secret/__init__.py": "OURS = 1\n",
    "app/app.py": "from secret import OURS\n",
}
WAYS_TO_BE_LOCAL = {
    "workspace": {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["*"]',
        "app/pyproject.toml": APP + "[tool.uv.sources]\nsecret = { workspace = true }",
    },
    "uv path": {"app/pyproject.toml": APP + '[tool.uv.sources]\nsecret = { path = "../secret" }'},
    "poetry path": {
        "app/pyproject.toml": '[tool.poetry.dependencies]\nplugin = "*"\n'
        'secret = { path = "../secret", develop = true }'
    },
    "pdm path": {
        "app/pyproject.toml": APP.replace("secret", "secret @ file:///${PROJECT_ROOT}/../secret")
    },
    "requirements": {"app/requirements.txt": "secret\nplugin\n-e ../secret\n-e .\n"},
    "same repository": {".git/HEAD": "", "app/pyproject.toml": APP},
}


@pytest.fixture
def index(publish):
    publish("secret")
    publish("public")
    publish("plugin", requires=["secret"])


@pytest.mark.parametrize("way", WAYS_TO_BE_LOCAL)
def test_a_local_package_never_comes_from_an_index(way, index, tmp_path, write_tree):
    tree = write_tree(tmp_path / "tree", SECRET | WAYS_TO_BE_LOCAL[way])
    before = sorted(tree.rglob("*"))
    project = prepare(ProjectSpec(name="app", path=str(tree / "app")))
    assert project.info.packages == ["plugin==1.0", "public==1.0"]
    assert project.libraries == {"secret/__init__.py": b"OURS = 1\n"}
    assert sorted(tree.rglob("*")) == before


@pytest.mark.parametrize(
    ("source", "fetched"), [("", True), ("secret = { path = '../gone' }", False)]
)
def test_a_local_name_is_not_fetched_even_if_its_folder_is_gone(index, small, source, fetched):
    (small / "pyproject.toml").write_text(f"{APP}[tool.uv.sources]\n{source}")
    packages = prepare(ProjectSpec(name="app", path=str(small))).info.packages
    assert ("secret==1.0" in packages) is fetched


@pytest.mark.parametrize(
    ("tool", "editable"), [*((tool, True) for tool in ADAPTERS), ("ty", False)]
)
def test_a_revision_sees_only_its_own_siblings(tool, editable, checker, git, tmp_path, write_tree):
    files = {
        "api/api.py": "from core import price\nimport other\n\ntotal: int = price()\n",
        "core/src/core/__init__.py": "def price() -> int:\n    return 1\n",
        "core/src/core/py.typed": "",
    }
    tree = write_tree(tmp_path / "tree", files)
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"]):
        git(tree, *words)
    planted = 'def price() -> str:\n    return ""\n'
    write_tree(tree, {"core/src/core/__init__.py": planted})
    venv.create(tree / "api/.venv", symlinks=True)
    installed = {"core.pth": str(tree / "core/src")}
    if not editable:
        installed = {
            "core/__init__.py": planted,
            "core-0.dist-info/METADATA": "Name: core\nVersion: 0",
            "core-0.dist-info/RECORD": "core/__init__.py,,",
            "core-0.dist-info/direct_url.json": json.dumps({"url": (tree / "core").as_uri()}),
        }
    (packages,) = tree.glob("api/.venv/lib/*/site-packages")
    write_tree(packages, installed | {"other/__init__.py": "", "other/py.typed": ""})

    def errors(commit):
        project = prepare(ProjectSpec(name="api", path=str(tree / "api"), commit=commit))
        options = {"prepared": project, "memory_runs": 0}
        result = run_single(checker(tool), "api", ThreadMode.PINNED, 0, 1, 120, **options)
        assert result.timing, result.error_detail
        return result.diagnostics

    assert errors("HEAD") == 0
    if tool == "ty":
        assert errors(None) == 1
