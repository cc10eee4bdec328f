"""Evidence in plain words, for readers who have never met a p-value."""

from collections.abc import Iterable, Sequence

from wmtrace.core.evidence import EvidenceBundle, Grade, Namespace
from wmtrace.present.findings import concealed_clause, payload_clause, unread_clause
from wmtrace.present.text import listed, sentence

_LARGE_NUMBERS = ((10**12, "trillion"), (10**9, "billion"), (10**6, "million"))
_UNDONE = {
    "cleaned": "with character tricks undone, ",
    "relaid": "with wrapping, quoting and typography undone, ",
    "markdown": "with its list markup restored, ",
}
_GRADE_MEANINGS = {
    Grade.UNTESTED: "could not test",
    Grade.TOO_SHORT: "too little text",
    Grade.UNKEYED: "seen without a key",
    Grade.KEYED: "tested with the key",
}


def statements(bundles: Sequence[EvidenceBundle]) -> list[str]:
    """The whole result in short sentences, with the findings first. The first is the headline."""
    keyed = [bundle for bundle in bundles if bundle.namespace is Namespace.WATERMARK]
    inspections = [bundle for bundle in bundles if bundle.namespace is Namespace.UNICODE]
    payloads = [payload_clause(bundle) for bundle in inspections if bundle.found]
    concealed = map(concealed_clause, inspections)
    unread = _unread(inspections)
    if found := [bundle for bundle in keyed if bundle.found]:
        return _sentences(*_match(found), *payloads, *concealed, unread)
    if payloads:
        return _sentences(*payloads, *concealed, unread)
    undecided = [bundle for bundle in keyed if bundle.abstained]
    tested = [bundle for bundle in keyed if not bundle.abstained]
    if undecided and not tested:
        cause = _obstacle(undecided, name_keys=False)
        return _sentences(*concealed, f"no answer either way: {cause}", unread)
    scope = f"for {_keys(tested)}" if tested else "in the characters"
    gaps = unread, _obstacle(undecided), _weakness(tested)
    return _sentences(*concealed, *_despite(f"no watermark was found {scope}", *gaps))


def bare_statements(bundles: Sequence[EvidenceBundle]) -> list[str]:
    """The same with no measure of strength, which would guide an attacker."""
    keyed = [bundle for bundle in bundles if bundle.namespace is Namespace.WATERMARK]
    concealed = "concealed text found" if any(map(concealed_clause, bundles)) else ""
    unread = _unread(bundles)
    if any(bundle.found and "key_id" in bundle.detector for bundle in bundles):
        found = "watermark found: the text, or a part of it, matches a key of this service"
        return _sentences(found, concealed, unread)
    if any(bundle.found for bundle in bundles):
        found = "hidden data found in the characters, which anyone could have added"
        return _sentences(found, concealed, unread)
    tested = [bundle for bundle in keyed if not bundle.abstained]
    if keyed and not tested:
        undecided = "no answer either way: there is too little text to test"
        return _sentences(concealed, undecided, unread)
    gaps = unread, _weakness(tested, name_keys=False)
    return _sentences(concealed, *_despite("no watermark of this service was found", *gaps))


def after_cleaning(bundles: Sequence[EvidenceBundle]) -> str:
    """What a cleaned copy lacks, and what it still carries."""
    found = {bundle.namespace for bundle in bundles if bundle.found}
    removed = Namespace.UNICODE in found
    lines = ["Hidden payloads were removed." if removed else "It had no hidden payload to remove."]
    if Namespace.WATERMARK in found:
        lines.append("The watermark in the choice of words is still there.")
    return " ".join(lines)


def _sentences(*clauses: str) -> list[str]:
    return [sentence(clause) for clause in clauses if clause]


def _despite(miss: str, *gaps: str) -> list[str]:
    """The first gap in what was tested stands in the same sentence as "not found"."""
    first, *others = [gap for gap in gaps if gap] or [""]
    return [f"{miss}, but {first}" if first else miss, *others]


def _unread(bundles: Iterable[EvidenceBundle]) -> str:
    return next(filter(None, map(unread_clause, bundles)), "")


def _obstacle(undecided: Sequence[EvidenceBundle], *, name_keys: bool = True) -> str:
    if not undecided:
        return ""
    if any(bundle.verdict["grade"] != Grade.TOO_SHORT for bundle in undecided):
        return f"{_keys(undecided)} could not be tested"
    return f"the text is too short{f' for {_keys(undecided)}' if name_keys else ''}"


def _weakness(tested: Sequence[EvidenceBundle], *, name_keys: bool = True) -> str:
    weak = [bundle for bundle in tested if bundle.is_weak_miss]
    if not weak:
        return ""
    which = f" of {_keys(weak)}" if name_keys and len(weak) < len(tested) else ""
    return (
        f"the text is so short or predictable that a typical mark{which} would be missed "
        "more often than found"
    )


def _match(found: Sequence[EvidenceBundle]) -> list[str]:
    strongest = min(found, key=lambda bundle: bundle.result["adjusted_p_value"]).result
    published = all(bundle.detector["published_key"] for bundle in found)
    part = " in part of the text" if strongest["basis"] == "passage" else ""
    repair = _UNDONE.get(strongest["variant"], "")
    return [
        f"watermark found for {_keys(found, 'published key' if published else 'key')}{part}",
        f"{repair}unmarked text would match this well {frequency(strongest['adjusted_p_value'])}",
    ]


def undone(variant: str) -> str:
    """What follows the basis of a result."""
    return f", {_UNDONE[variant].rstrip(', ')}" if variant in _UNDONE else ""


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
    lines = (line for each in ordered for line in each.scope["does_not_support"])
    return [with_its_keys(line, bundles) for line in dict.fromkeys(lines)]


def with_its_keys(limit: str, bundles: Sequence[EvidenceBundle]) -> str:
    """A limit that is particular to some of the keys says to which."""
    keyed = [bundle for bundle in bundles if bundle.namespace is Namespace.WATERMARK]
    affected = [bundle for bundle in keyed if limit in bundle.scope["does_not_support"][1:]]
    return f"For {_keys(affected)}: {limit}" if 0 < len(affected) < len(keyed) else limit


def grade_meaning(bundle: EvidenceBundle) -> str:
    return _GRADE_MEANINGS[bundle.verdict["grade"]]


def legend(bundles: Sequence[EvidenceBundle]) -> str:
    grades = sorted({bundle.verdict["grade"] for bundle in bundles})
    meanings = "; ".join(f"{grade}: {_GRADE_MEANINGS[grade]}" for grade in grades)
    return f"Adjusted p is how often unmarked text would match this well. {meanings}."


def _keys(bundles: Sequence[EvidenceBundle], noun: str = "key") -> str:
    names = [f'"{bundle.detector["key_id"]}"' for bundle in bundles]
    if len(names) > 3:
        return f"{len(names)} {noun}s"
    return f"{noun if len(names) == 1 else f'{noun}s'} {listed(names)}"
