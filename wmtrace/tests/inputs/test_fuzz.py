"""Whatever a keyring, a table or a scan's state holds, the answer is a result or a clear error."""

import json
import shutil
import tomllib
from contextlib import chdir, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wmtrace
from wmtrace.dialects import key_class
from wmtrace.inputs.corpus import read_rows

DATA = Path(__file__).parents[1] / "data"
TABLES = tomllib.loads((DATA / "keyring-v1.toml").read_text("utf-8"))["keys"]
EDGES = [0, 1, 2, -1, 3, 255, 1024, 2**31, 2**63 - 1, -(2**63), 2**64 - 1, 10**30, 0.5, 1e-300]
ODD = [1 - 1e-16, float("nan"), float("inf"), True, "", "0", "\0", "cpu", [], [0], [1, 1], {}]
VALUES = st.sampled_from([*EDGES, *ODD])


@pytest.mark.parametrize("name", TABLES)
@settings(max_examples=60)
@given(st.data())
def test_any_field_value_gives_a_coherent_result_or_a_keyring_error(name, data):
    table = {field: value for field, value in TABLES[name].items() if field != "tokenizer"}
    fields = sorted(key_class(table["dialect"]).model_fields)
    table |= {"vocab_size": 300} if "vocab_size" in fields else {}
    table |= data.draw(st.dictionaries(st.sampled_from(fields), VALUES, min_size=1, max_size=2))
    with suppress(wmtrace.WMTraceError):
        keyring = wmtrace.Keyring({"k": table})
        tokens = [n * n % 251 for n in range(300)]
        words = " ".join(f"w{token}" for token in tokens)
        for bundle in wmtrace.analyze(words, keyring=keyring) + wmtrace.analyze_tokens(
            tokens, keyring=keyring
        ):
            assert json.dumps(bundle.to_dict(), allow_nan=False)


PIECES = [b"text", b"id", b",", b";", b"\t", b'"', b"\n", b"\r", b"\0", b"\xe9", b"\xff\xfe", b" "]
PIECES += [b'{"text": "a"}', b"{", b"[", b"\\ud800", b"\xef\xbb\xbf", b"\x1f\x8b", b"PAR1"]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".csv.gz", ".parquet"])
@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=20))
def test_any_table_gives_texts_and_errors(tmp_path_factory, suffix, pieces):
    path = tmp_path_factory.getbasetemp() / f"fuzzed{suffix}"
    path.write_bytes(b"".join(pieces))
    for row in read_rows([path], "text"):
        assert isinstance(row.content, str | wmtrace.WMTraceError)


@pytest.mark.parametrize("value", [None, 1, "", [], {}, {"errors": 0}], ids=repr)
@pytest.mark.parametrize("field", ["format", "salt", "identity", "summary"])
def test_a_damaged_scan_state_loses_no_finished_row(tmp_path, field, value):
    with chdir(shutil.copytree(DATA / "scan-v1", tmp_path / "scan")):
        state, begun = Path("out.jsonl.scan"), Path("out.jsonl.partial").read_bytes()
        state.write_text(json.dumps(json.loads(state.read_text()) | {field: value}))
        with suppress(wmtrace.WMTraceError):
            wmtrace.scan(["texts.jsonl"], "out.jsonl")
        kept = next(p for p in map(Path, ("out.jsonl", "out.jsonl.partial")) if p.exists())
        assert kept.read_bytes().startswith(begun)
