import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import toy_workspace

from ehp_sn import plan_substrate, plan_training
from ehp_sn.core.settings import explicit_values

pytestmark = [pytest.mark.medium, pytest.mark.contract]


@pytest.mark.parametrize(
    ("assignment", "code"),
    [
        ("substrate.count", "parse_error"),
        ("substrate.count=[1,", "parse_error"),
        ("substrate.cuont=1", "unknown_field"),
        ("figure.dpi=1", "unknown_field"),
        ("substrate=1", "unknown_field"),
        ("substrate.count[0]=1", "malformed_path"),
        ("substrate..count=1", "malformed_path"),
        ("substrate.count=many", "type_mismatch"),
        ("substrate.count=true", "type_mismatch"),
        ("substrate.count={a=1}", "type_mismatch"),
        ('substrate.count=[1,"a"]', "type_mismatch"),
        ("request.release.number=0", "invalid_value"),
        ("request.release.name=../up", "invalid_value"),
        ("substrate.seed=7", "duplicate_explicit_input"),
    ],
)
def test_each_mistake_has_a_stable_category(workspace, refused, assignment, code):
    with refused(code):
        plan_substrate("digits", seed=7, overrides=[assignment], workspace=workspace)


@given(st.lists(st.sampled_from("abc"), max_size=4))
def test_a_field_given_twice_is_refused_even_with_equal_values(refused, fields):
    assignments = [f"{field}=1" for field in fields]
    if len(set(fields)) == len(fields):
        assert explicit_values(assignments, {}) == dict.fromkeys(fields, 1)
    else:
        with refused("duplicate_explicit_input"):
            explicit_values(assignments, {})


def test_sources_and_shadowed_values_are_recorded_but_do_not_affect_identity(workspace, tmp_path):
    file = tmp_path / "c.toml"
    file.write_bytes("\ufeff[substrate]\r\nseed = 1\r\ncount = 5\r\n".encode())
    layered = plan_substrate("digits", config=file, seed=2, workspace=workspace)
    direct = plan_substrate(
        "digits",
        overrides=["substrate.count=5"],
        seed=2,
        output=tmp_path / "o",
        workspace=workspace,
    )
    assert layered.identity == direct.identity
    assert layered.identity != plan_substrate("digits", config=file, workspace=workspace).identity
    sources = [layered.origins[f"substrate.{name}"] for name in ("largest", "count", "seed")]
    assert sources == ["default", str(file), "explicit"]


@pytest.mark.parametrize(
    "content", [b"seed = ", "[substrate]".encode("utf-16"), b"#" * (2 << 20)], ids=range(3)
)
def test_an_unreadable_file_is_a_parse_error(workspace, tmp_path, refused, content):
    (tmp_path / "c.toml").write_bytes(content)
    with refused("parse_error", "c.toml"):
        plan_substrate("digits", config=tmp_path / "c.toml", workspace=workspace)


def test_the_request_beats_the_workspace_which_beats_the_default(workspace):
    default = plan_training("toy", workspace=workspace)
    (workspace.root / "config").mkdir()
    (workspace.root / "config/workspace.toml").write_text(
        'runtime.device = "cpu"\ncache.root = "c"\nbindings."experiment:toy/v1" = "artifact:a/b/v1"'
    )
    workspace = toy_workspace(workspace.root)
    bound = plan_training("toy", workspace=workspace)
    asked = plan_training("toy", corpus="artifact:a/c/v1", workspace=workspace)
    assert default.related["corpus"].startswith("artifact:sums/")
    assert [p.related["corpus"] for p in (bound, asked)] == ["artifact:a/b/v1", "artifact:a/c/v1"]
    assert bound.origins["request.runtime.device"] == "workspace"
    assert bound.identity == default.identity
