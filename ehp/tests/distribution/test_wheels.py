import subprocess
import sys
import sysconfig
import zipfile

import pytest
from commands import ROOT, run_json

pytestmark = [pytest.mark.large, pytest.mark.qualification, pytest.mark.cli]


def test_built_wheels_reproduce_an_experiment_away_from_the_checkout(tmp_path):
    for package in sorted(ROOT.glob("packages/*")):
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
        subprocess.run(build, cwd=package, check=True, capture_output=True)
    wheels = list(tmp_path.glob("*.whl"))
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(tmp_path / "site")
    assert len(wheels) == 2
    assert "ehp_sn.cli:main" in next(tmp_path.glob("site/ehp_sn-*/entry_points.txt")).read_text()
    # -S skips the .pth files of an editable install, so only the wheels supply our packages.
    program, paths = (
        [sys.executable, "-S", "-m", "ehp_sn"],
        f"{tmp_path / 'site'}:{sysconfig.get_path('purelib')}",
    )
    listed = run_json(["train", "list"], tmp_path, program, PYTHONPATH=paths)["definitions"]
    folders = ROOT.glob("experiments/*/v*")
    assert set(listed) == {f"experiment:{folder.parent.name}/{folder.name}" for folder in folders}
    result = run_json(
        ["reproduce", "arena-tem-t", "--preset=smoke"], tmp_path, program, PYTHONPATH=paths
    )
    assert "zero_shot_accuracy" in result["metrics"]
    assert result["report"].startswith(str(tmp_path / "artifacts/reports"))
