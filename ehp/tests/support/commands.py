"""Running the public command line, and reading the code blocks of the docs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
EHP_SN = [sys.executable, "-m", "ehp_sn"]


def run_json(arguments, cwd, program=EHP_SN, **environment):
    command = [*program, *arguments, "--format", "json"]
    done = subprocess.run(
        command, cwd=cwd, capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
