import os
import subprocess
import sys

HOLDER = """
import sys
from typebench.contracts.scratch import scratch_folder
with scratch_folder() as folder:
    (folder / "private.py").touch()
    print(flush=True)
    sys.stdin.read()
"""


def holder(folder):
    process = subprocess.Popen(
        [sys.executable, "-c", HOLDER],
        env=os.environ | {"TMPDIR": str(folder)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    process.stdout.readline()
    return process


def test_the_copy_goes_when_the_run_is_killed(tmp_path, wait_until):
    with holder(tmp_path) as process:
        assert list(tmp_path.rglob("private.py"))
        process.kill()
    wait_until(lambda: not list(tmp_path.iterdir()))


def test_a_later_run_removes_abandoned_copies_and_nothing_else(tmp_path, write_tree):
    with holder(tmp_path):
        write_tree(tmp_path, {"typebench-run-dead/left.py": "", "typebench-report/index.html": ""})
        holder(tmp_path).communicate()
        names = {path.name for path in tmp_path.rglob("*.*")}
    assert names == {"private.py", "index.html"}
