import pytest

from typebench.adapters.stub import StubAdapter


@pytest.mark.parametrize(
    ("diagnostics", "expected"), [("3", 3), ("true", None), ('"3"', None), ("3.5", None)]
)
def test_stub_parse_coerces_counts_to_int_or_none(diagnostics, expected):
    line = f'{{"diagnostics": {diagnostics}, "files": 7}}'
    assert StubAdapter().parse(line, "", 0) == (expected, 7)
