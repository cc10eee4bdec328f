import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())


@pytest.mark.parametrize(("options", "status"), [("", 0), ("--no-memory --fail-inconclusive", 1)])
def test_the_actions_script_reports_and_passes_on_the_status(tmp_path, small, options, status):
    (tmp_path / "typebench").symlink_to(sys.prefix)
    project = small.rename(small.with_name("a $(touch injected) b"))
    given = {"project": project, "baseline": "ty", "candidate": "ty", "budget": 0.001}
    inputs = {name: spec.get("default") for name, spec in ACTION["inputs"].items()}
    inputs |= given | {"options": options}
    step = ACTION["runs"]["steps"][-1]
    variables = {name: str(inputs[name.lower()]) for name in step["env"]}
    variables |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "md", "GITHUB_OUTPUT": "out"}
    ran = subprocess.run(["bash", "-ec", step["run"]], cwd=tmp_path, env=os.environ | variables)
    assert ran.returncode == status
    assert "inconclusive" in (tmp_path / "md").read_text()
    assert "verdict=inconclusive\n" in (tmp_path / "out").read_text()
    assert not (tmp_path / "injected").exists()
