"""Evidence in plain words, for readers who have never met a p-value."""

from collections.abc import Iterable, Sequence

from wmtrace.core.evidence import EvidenceBundle, Grade, Namespace
from wmtrace.present.findings import concealed_clause, payload_clause, unread_clause
from wmtrace.present.text import listed, sentence

_LARGE_NUMBERS = ((10**12, "trillion"), (10**9, "billion"), (10**6, "million"))
_NOT_PROOF = "this does not show that a person wrote the text"
_UNDONE = {
    "cleaned": " once character tricks were undone",
    "relaid": " once wrapping, quoting and typography were undone",
    "markdown": " once its list markup was restored",
}
_GRADE_MEANINGS = {
    Grade.UNTESTED: "could not test",
    Grade.TOO_SHORT: "too little text",
    Grade.UNKEYED: "seen without a key",
    Grade.KEYED: "tested with the key",
}


def headline(bundles: Sequence[EvidenceBundle], *, with_scope: bool = True) -> str:
    """The whole result in one sentence, with the findings first."""
    keyed = [bundle for bundle in bundles if bundle.namespace is Namespace.WATERMARK]
    inspections = [bundle for bundle in bundles if bundle.namespace is Namespace.UNICODE]
    payloads = [payload_clause(bundle) for bundle in inspections if bundle.found]
    concealed = map(concealed_clause, inspections)
    unread = map(unread_clause, inspections)
    if found := [bundle for bundle in keyed if bundle.found]:
        return sentence(_match(found), *payloads, *concealed, *unread)
    if payloads:
        return sentence(*payloads, *concealed, *unread)
    undecided = [bundle for bundle in keyed if bundle.abstained]
    tested = [bundle for bundle in keyed if not bundle.abstained]
    if undecided and not tested:
        too_short = all(bundle.verdict["grade"] == Grade.TOO_SHORT for bundle in undecided)
        cause = "the text is too short" if too_short else f"{_keys(undecided)} could not be tested"
        return sentence(*concealed, f"no answer either way: {cause}", *unread)
    scope = f"for {_keys(tested)}" if tested else "in the characters"
    gap = f", and {_keys(undecided)} could not be tested" if undecided else ""
    nothing = f"no watermark was found {scope}{gap}"
    return sentence(*concealed, nothing, *unread, _NOT_PROOF if with_scope else "")


def bare_verdict(bundles: Sequence[EvidenceBundle]) -> str:
    """The verdict with no measure of its strength, which would guide an attacker."""
    keyed = [bundle for bundle in bundles if bundle.namespace is Namespace.WATERMARK]
    rest = [unread_clause(bundle) for bundle in bundles]
    if any(map(concealed_clause, bundles)):
        rest.insert(0, "the file has concealed text")
    if any(bundle.found and "key_id" in bundle.detector for bundle in bundles):
        main = "watermark found: the text, or a part of it, matches a key of this service"
    elif any(bundle.found for bundle in bundles):
        main = "hidden data found in the characters, which anyone could have added"
    elif keyed and all(bundle.abstained for bundle in keyed):
        main = "no answer either way: there is too little text to test"
    else:
        main = f"no watermark of this service was found; {_NOT_PROOF}"
    return sentence(main, *rest)


def after_cleaning(bundles: Sequence[EvidenceBundle]) -> str:
    """What a cleaned copy lacks, and what it still carries."""
    found = {bundle.namespace for bundle in bundles if bundle.found}
    removed = Namespace.UNICODE in found
    lines = ["Hidden payloads were removed." if removed else "It had no hidden payload to remove."]
    if Namespace.WATERMARK in found:
        lines.append("The watermark in the choice of words is still there.")
    return " ".join(lines)


def _match(found: Sequence[EvidenceBundle]) -> str:
    strongest = min(found, key=lambda bundle: bundle.result["adjusted_p_value"]).result
    part = " in part of the text" if strongest["basis"] == "passage" else ""
    undone = _UNDONE.get(strongest["variant"], "")
    published = all(bundle.detector["published_key"] for bundle in found)
    return (
        f"watermark found for {_keys(found)}{part}{undone}: unmarked text would match this well "
        f"{frequency(strongest['adjusted_p_value'])}"
        f"{', though anyone can make this mark, as its key is public' if published else ''}"
    )


def probability(value: float) -> str:
    return f"{value:.2g}" if value > 1e-300 else "< 1e-300"


def frequency(probability: float) -> str:
    """Rounded towards the more frequent, so that it never overstates the evidence."""
    if probability > 0.5:
        return "most of the time"
    if probability < 1e-12:
        return "less than 1 time in a trillion"
    digits = str(int(1 / probability))
    once_in = int(digits[0].ljust(len(digits), "0"))
    for size, name in _LARGE_NUMBERS:
        if once_in >= size:
            return f"about 1 time in {once_in // size} {name}"
    return f"about 1 time in {once_in:,}"


def outcome(bundle: EvidenceBundle) -> str:
    if bundle.abstained:
        return "too short" if bundle.verdict["grade"] == Grade.TOO_SHORT else "not tested"
    return "found" if bundle.found else "not found"


def reasons(bundles: Iterable[EvidenceBundle]) -> list[str]:
    """Why tests abstained, each cause once."""
    by_reason: dict[str, list[EvidenceBundle]] = {}
    for bundle in bundles:
        if bundle.abstained:
            by_reason.setdefault(bundle.verdict["reason"], []).append(bundle)
    return [f"For {_keys(group)}, {reason}" for reason, group in by_reason.items()]


def limits(bundles: Sequence[EvidenceBundle]) -> list[str]:
    """What the results do not support, each statement once and those of a match first."""
    ordered = sorted(
        bundles, key=lambda each: (not each.found, each.namespace is Namespace.UNICODE)
    )
    return list(dict.fromkeys(line for each in ordered for line in each.scope["does_not_support"]))


def grade_meaning(bundle: EvidenceBundle) -> str:
    return _GRADE_MEANINGS[bundle.verdict["grade"]]


def legend(bundles: Sequence[EvidenceBundle]) -> str:
    grades = sorted({bundle.verdict["grade"] for bundle in bundles})
    meanings = "; ".join(f"{grade}: {_GRADE_MEANINGS[grade]}" for grade in grades)
    return f"Adjusted p is how often unmarked text would match this well. {meanings}."


def _keys(bundles: Sequence[EvidenceBundle]) -> str:
    names = [f'"{bundle.detector["key_id"]}"' for bundle in bundles]
    if len(names) > 3:
        return f"{len(names)} keys"
    return f"{'key' if len(names) == 1 else 'keys'} {listed(names)}"
