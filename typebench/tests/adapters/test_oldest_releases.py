"""The oldest supported release of each checker, installed and run."""

import pytest

from typebench import (
    ProjectSpec,
    ThreadMode,
    TypebenchError,
    install,
    parse_spec,
    prepare,
    run_single,
)
from typebench.adapters import ADAPTERS


@pytest.mark.parametrize("tool", ADAPTERS)
def test_the_oldest_release_proves_the_work(tool, small):
    (small / "shop/wrong.py").write_text('x: int = "one"\n')
    adapter = install(parse_spec(f"{tool}=={ADAPTERS[tool].oldest_version}"))
    project = prepare(ProjectSpec(name="small", path=str(small), python_version="3.11"))
    result = run_single(
        adapter, "small", ThreadMode.PINNED, 0, 1, 300, prepared=project, memory_runs=0
    )
    assert result.timing, result.error_detail
    assert (result.files, result.diagnostics) == (4, 1)
    assert result.proof.reported == result.proof.planted == 16


@pytest.mark.parametrize("tool", ADAPTERS)
def test_an_older_release_is_refused_by_naming_the_minimum(tool):
    with pytest.raises(
        TypebenchError, match=f"oldest supported is {ADAPTERS[tool].oldest_version}"
    ):
        parse_spec(f"{tool}==0.0.0a1")
