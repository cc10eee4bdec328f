"""What a sample of marked text says about a key, and what to change."""

import json
from typing import TYPE_CHECKING

from wmtrace.present.sentences import probability

if TYPE_CHECKING:
    from wmtrace.studies.diagnosis import Diagnosis


def diagnosis_lines(key_id: str, diagnosis: "Diagnosis") -> list[str]:
    bundle = diagnosis.as_it_stands
    after = f"adjusted p {probability(diagnosis.adjusted_p_value)}"
    if diagnosis.changes:
        before = probability(bundle.result["adjusted_p_value"])
        state = f"finds only part of the mark (adjusted p {before})"
        state = state if bundle.found else "misses the mark"
        return [f'Key "{key_id}" {state}. These changes give {after}:', *_edits(diagnosis)]
    if bundle.key_untestable:
        return [f'Key "{key_id}" cannot be tested: {bundle.verdict["reason"]}']
    if bundle.found:
        lines = [f'Key "{key_id}" finds the mark ({after}), and no nearby setting does far better.']
        if gpu := bundle.result.get("gpu"):
            lines.append(f'It matches the {gpu} best. Set gpu = "{gpu}" to test that alone.')
        return lines
    others = diagnosis.settings_tried - 1
    advice = (
        "Check the secret and the tokenizer, and that the engine marked this text: greedy "
        "decoding leaves most marks out. A sample needs about 300 tokens of free prose."
    )
    return [
        f'Key "{key_id}" misses the mark, and so do {others:,} nearby settings.',
        f"As it stands, {bundle.verdict['reason']}" if bundle.abstained else advice,
    ]


def _edits(diagnosis: "Diagnosis") -> list[str]:
    edits = [
        f"remove {name}" if value is None else f"set {name} = {json.dumps(value)}"
        for name, value in diagnosis.changes.items()
    ]
    if diagnosis.secret_edit:
        edits.append(diagnosis.secret_edit)
    return [f"  {edit}" for edit in edits]
