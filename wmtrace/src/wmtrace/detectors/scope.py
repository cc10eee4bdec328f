"""What a keyed result does and does not let anyone conclude."""

from wmtrace.core.evidence import Decision

_SUPPORTS = {
    Decision.EVIDENCE: [
        "At least part of the text matches this key more closely than chance explains."
    ],
    Decision.NO_EVIDENCE: ["The text matches this key no more closely than chance could explain."],
    Decision.ABSTAIN: [],
}
_DOES_NOT_SUPPORT = {
    Decision.EVIDENCE: [
        "A match does not show who wrote or submitted the text, or why. Marked text can be "
        "quoted, edited or imitated."
    ],
    Decision.NO_EVIDENCE: [
        "Finding no mark does not show that a person wrote the text. It may carry another "
        "key's mark or none, or be too short or too edited to show one."
    ],
    Decision.ABSTAIN: [
        "A test that could not decide says nothing about the mark or about who wrote the text."
    ],
}
_PUBLISHED_KEY = "This key is published, so anyone could have produced text that matches it."


def keyed_scope(decision: Decision, *, published: bool) -> dict[str, list[str]]:
    limits = list(_DOES_NOT_SUPPORT[decision])
    if published and decision is Decision.EVIDENCE:
        limits.append(_PUBLISHED_KEY)
    return {"supports": list(_SUPPORTS[decision]), "does_not_support": limits}
