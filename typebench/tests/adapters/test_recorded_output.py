"""Classification of real output, recorded from the versions that the adapters name."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from typebench.adapters import ADAPTERS
from typebench.adapters.base import Installation
from typebench.contracts.outcome import RawRun

OUTPUTS = Path(__file__).parents[1] / "data" / "outputs"
EXPECTED = {
    "clean": "clean",
    "diagnostics": "diagnostics",
    "warnings-only": "diagnostics",
    "unresolved-import": "diagnostics",
    "syntax-error": "diagnostics",
    "mypy/syntax-error": "failed{env}",
    "too-deeply-nested": "failed{env}",
    "usage-error": "failed{env}",
    "no-files": "failed{env}",
    "missing-path": "failed{env}",
    "bad-config": "failed{env}",
    "zuban/bad-config": "failed{crash}",
    "bad-interpreter": "failed{env}",
    # These leave no trace of it. The interpreter is tried before any checker runs.
    "pyright/bad-interpreter": "clean",
    "basedpyright/bad-interpreter": "clean",
    "zuban/bad-interpreter": "clean",
    "crash": "failed{crash}",
    "internal-error": "failed{crash}",
}


def recorded(tool, case):
    run = json.loads((OUTPUTS / tool / f"{case}.json").read_text())
    code = run["exit_code"]
    raw = RawRun(code, -code if code < 0 else None, False, False, run["stdout"], run["stderr"])
    return ADAPTERS[tool](Installation(tool, "1")), raw


@pytest.mark.parametrize(
    ("tool", "case"), sorted((path.parent.name, path.stem) for path in OUTPUTS.glob("*/*.json"))
)
def test_recorded_run_is_classified_from_its_output(tool, case):
    adapter, raw = recorded(tool, case)
    assert adapter.classify(raw) == EXPECTED.get(f"{tool}/{case}", EXPECTED[case])


@pytest.mark.parametrize("tool", ADAPTERS)
def test_counts_and_locations_are_read(tool):
    adapter, raw = recorded(tool, "diagnostics")
    diagnostics = adapter.diagnostics(raw.stdout)
    assert adapter.parse(raw.stdout, raw.stderr, raw.exit_code) == (2, 3)
    assert [(d.path, d.line) for d in diagnostics] == [("pkg/b.py", 1), ("pkg/b.py", 5)]
    assert not any(map(adapter.unresolved_module, diagnostics))


@pytest.mark.parametrize("tool", ADAPTERS)
def test_unresolved_import_is_named(tool):
    adapter, raw = recorded(tool, "unresolved-import")
    assert [*map(adapter.unresolved_module, adapter.diagnostics(raw.stdout))] == ["not_installed"]


@pytest.mark.parametrize("tool", ADAPTERS)
@pytest.mark.parametrize("output", ["", "[]", '{"summary": 1}'])
def test_success_without_a_summary_is_not_clean(tool, output):
    adapter, _ = recorded(tool, "clean")
    assert adapter.classify(RawRun(0, None, False, False, output, "")) == "failed{env}"


@pytest.mark.parametrize(("version", "expected"), [("0.42.0", 1), ("0.42.1", 2)])
def test_an_old_pyreflys_warning_about_our_settings_is_no_diagnostic(version, expected):
    stderr = "  WARN pyrefly.toml: Extra keys found in config: preset\n INFO 2 errors\n"
    assert ADAPTERS["pyrefly"](Installation("", version)).parse("", stderr, 1)[0] == expected


def test_pyrefly_counts_have_thousands_separators():
    adapter, _ = recorded("pyrefly", "clean")
    summary = " INFO 2,054 errors (7 suppressed, 1,000 warnings)\n INFO 1,258 modules (9 dependent"
    assert adapter.parse("", summary, 1) == (3054, 1258)


@pytest.mark.parametrize(
    ("tool", "stream", "line"),
    [
        ("ty", "stdout", "pkg/a.py: fatal[panic] Panicked at src/infer.rs:1:1"),
        ("ty", "stdout", "error[panic] Panicked at src/infer.rs:1:1"),
        ("pyrefly", "stderr", "thread '<unnamed>' panicked at lib/solve.rs:1:1:"),
        ("mypy", "stderr", "pkg/a.py:1: error: INTERNAL ERROR -- Please try using mypy master"),
        ("mypy", "stderr", "Traceback (most recent call last):"),
        ("pyright", "stderr", 'An internal error occurred while parsing file "pkg/a.py"'),
    ],
)
def test_a_crash_message_counts_unless_it_is_quoted(tool, stream, line):
    adapter, raw = recorded(tool, "diagnostics")
    quoted = f'pkg/b.py:9:1: note: Revealed type is "{line}"'
    for first, expected in ((line, "failed{crash}"), (quoted, "diagnostics")):
        changed = replace(raw, **{stream: f"{first}\n{getattr(raw, stream)}"})
        assert adapter.classify(changed) == expected
