import json
import random
import subprocess
import sys

import pytest

import wmtrace
from wmtrace.core.evidence import EvidenceBundle, Namespace

SOUND = {
    "namespace": Namespace.WATERMARK,
    "detector": {},
    "result": {},
    "verdict": {"grade": "E3", "decision": "scheme_evidence"},
    "scope": {"does_not_support": ["authorship"]},
}


def test_a_sound_bundle_is_accepted():
    assert EvidenceBundle(**SOUND).found


@pytest.mark.parametrize(
    "change",
    [
        {"verdict": {"grade": "E3", "decision": "human_written"}},
        {"verdict": {"grade": "E4", "decision": "scheme_evidence"}},
        {"verdict": {"grade": "E5", "decision": "scheme_evidence"}},
        {"verdict": {"grade": "E0", "decision": "no_scheme_evidence", "reason": "x"}},
        {"verdict": {"grade": "E3", "decision": "abstain", "reason": "x"}},
        {"verdict": {"grade": "E1", "decision": "abstain"}},
        {"verdict": {}},
        {"namespace": Namespace.UNICODE},
        {"namespace": "watermark"},
        {"scope": {"does_not_support": []}},
    ],
)
def test_an_overclaim_is_refused(change):
    with pytest.raises(ValueError):
        EvidenceBundle(**SOUND | change)


@pytest.mark.parametrize(
    "result",
    [
        {"p_value": 1.5},
        {"p_value": float("nan")},
        {"p_value": 0.5, "adjusted_p_value": 0.1},
        {"green_tokens": 5, "usable_tokens": 4},
    ],
)
def test_incoherent_numbers_are_our_bug(result):
    with pytest.raises(AssertionError):
        EvidenceBundle(**SOUND | {"result": result})


@pytest.mark.parametrize(
    ("result", "decision", "error"),
    [({}, "human_written", "ValueError"), ({"p_value": 2}, "scheme_evidence", "AssertionError")],
)
def test_contracts_survive_optimised_mode(result, decision, error):
    program = (
        "from wmtrace.core.evidence import EvidenceBundle, Namespace\n"
        f"EvidenceBundle(Namespace.WATERMARK, {{}}, {result}, "
        f"{{'grade': 'E3', 'decision': '{decision}'}}, {{'does_not_support': ['x']}})"
    )
    done = subprocess.run([sys.executable, "-OO", "-c", program], capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith(error)


def check_coherent(bundle):
    result = bundle.result
    assert 0 <= result.get("green_tokens", 0) <= result["usable_tokens"]
    assert 0 <= result["p_value"] <= result["adjusted_p_value"] <= 1
    assert bundle.found == (result["adjusted_p_value"] <= bundle.verdict["alpha"])
    assert bundle.verdict["grade"] in ("E0", "E1", "E3")
    assert bundle.scope["does_not_support"]
    assert json.loads(json.dumps(bundle.to_dict(), allow_nan=False)) == bundle.to_dict()


@pytest.mark.parametrize("seed", range(16))
def test_any_text_gives_coherent_bundles(seed, prose):
    draw = random.Random(seed)
    pieces = [*prose.split(), "é", "\u200b", "\n", "\ud800", "中", "\U0001f642"]
    bundles = wmtrace.analyze(" ".join(draw.choices(pieces, k=seed**2)))
    for bundle in bundles:
        if bundle.namespace is Namespace.WATERMARK:
            check_coherent(bundle)


@pytest.mark.parametrize("length", [0, 1, 2, 3, 4, 5, 6, 200])
def test_every_dialect_is_coherent_at_any_length(length, vectors):
    keyring = wmtrace.Keyring(
        {name: row["key"] | {"tokenizer": None} for name, row in vectors.items()}
    )
    ids = vectors["vllm-gumbel-42-1"]["token_ids"][:length]
    for bundle in wmtrace.analyze_tokens(ids, keyring=keyring):
        check_coherent(bundle)
