"""Servers that misbehave on purpose. The real ones are in e2e/test_scenarios.py."""

import pytest

from typebench.adapters.base import Installation
from typebench.adapters.ty import TyAdapter
from typebench.contracts.runconfig import ProjectSpec
from typebench.contracts.taxonomy import Scenario, ThreadMode
from typebench.corpus.projects import prepare
from typebench.engine.collector import run_single
from typebench.engine.trials import routes
from typebench.engine.trials.lsp import Server

# Answers each edit at once with the previous diagnostics, and with the right ones after 0.2 s.
SERVER = """
import json, os, sys, time
if sys.argv[1] == "check":
    os.execv(TY, sys.argv)
def send(**message):
    body = json.dumps(message).encode()
    header = b"Content-Length: %d\\r\\nContent-Type: x\\r\\n\\r\\n" % len(body)
    sys.stdout.buffer.write(header + body)
    sys.stdout.flush()
stale = fresh = []
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.split()[1])))
    method, params = message["method"], message["params"]
    if method == "initialize":
        send(id=message["id"], result={"capabilities": {"diagnosticProvider": MODE == "pull"}})
    elif method == "textDocument/diagnostic":
        send(id=message["id"], result={"items": fresh if time.time() > ready else stale})
    elif method.startswith("textDocument/did"):
        if MODE == "dies":
            sys.exit("out of cheese")
        text = (params.get("contentChanges") or [params["textDocument"]])[0]["text"]
        stale, ready = fresh, time.time() + 0.2
        fresh = [
            {"range": {"start": {"line": number}}, "message": line}
            for number, line in enumerate(text.splitlines()) if line.endswith("= 0")
        ]
        for items in {"push": [stale, fresh], "lazy": [[]]}.get(MODE, []):
            time.sleep(0.2 * (items is fresh))
            send(method="textDocument/publishDiagnostics", params={"diagnostics": items})
"""


@pytest.fixture
def measure(script, small, checker):
    def run(mode):
        server = script("server", f"MODE, TY = {mode!r}, {checker('ty').program()!r}{SERVER}")
        return run_single(
            TyAdapter(Installation("ty", "0", executable=server)),
            "small",
            ThreadMode.ALL_CORES,
            warmup=0,
            runs=1,
            timeout=120,
            prepared=prepare(ProjectSpec(name="small", path=str(small))),
            scenario=Scenario.LSP_EDIT,
            memory_runs=0,
        )

    return run


@pytest.mark.parametrize("mode", ["push", "pull"])
def test_clock_runs_past_stale_diagnostics(measure, mode):
    result = measure(mode)
    assert result.delivery == mode, result.error_detail
    assert result.timing.wall_s.value >= 0.2


def test_server_that_never_reports_the_plant_times_out(measure, monkeypatch):
    monkeypatch.setattr(routes, "Server", lambda *a, **k: Server(*a, **k | {"timeout": 0.5}))
    result = measure("lazy")
    assert (result.result_class, result.timing) == ("failed{timeout}", None)


def test_server_that_dies_is_a_crash_with_its_last_words(measure):
    result = measure("dies")
    assert result.result_class == "failed{crash}"
    assert "out of cheese" in result.error_detail


def test_a_broken_environment_outside_the_open_file_is_caught(measure, small):
    (small / "shop/cart.py").write_text("import absent_library\nimport shop.prices\n")
    assert "broken environment" in measure("push").error_detail
