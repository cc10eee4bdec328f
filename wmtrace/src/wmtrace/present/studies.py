"""Tables for calibration and attacks."""

from rich.console import RenderableType

from wmtrace.present.text import inert, plain_table
from wmtrace.stats.intervals import Rate
from wmtrace.studies.calibration import Calibration, KeyCalibration
from wmtrace.studies.robustness import Robustness
from wmtrace.studies.stealing import Stealing


def calibration_report(study: Calibration) -> list[RenderableType]:
    parts: list[RenderableType] = []
    for key in study["keys"]:
        parts.append(inert(f'Key "{key["key_id"]}" ({key["dialect"]})', "bold"))
        if key["not_tested"]:
            parts += [inert(f"Not tested: {key['not_tested']}"), ""]
            continue
        ours = f"WMTrace, alpha {_percent(study['alpha'])}"
        theirs = f"Engine's rule, {key['engine_rule'] or 'none'}"
        sections = {
            "Unmarked windows flagged": key["false_positives"],
            "Marked texts found": key["detection"],
        }
        for title, rows in sections.items():
            if not rows:
                continue
            headings = ("Tokens", "Samples", ours, theirs)
            table = plain_table(headings, right=headings)
            for row in rows:
                samples = f"{row['wmtrace']['trials']:,}"
                table.add_row(
                    f"{row['length']:,}", samples, _rate(row["wmtrace"]), _rate(row["engine"])
                )
            parts += [title, table, ""]
        parts += [inert(line) for line in _conclusions(key, study)] + [""]
    return [
        *parts,
        inert("Brackets give 95% intervals, which assume that samples are independent."),
    ]


def _conclusions(key: KeyCalibration, study: Calibration) -> list[str]:
    rates = [row["wmtrace"] for row in key["false_positives"]]
    lines: list[str] = []
    if any(rate["low"] > study["alpha"] for rate in rates):
        lines.append(
            "More texts were flagged than alpha allows. Check that none is marked or a near "
            "copy of another; if so, lower alpha or replace the key."
        )
    elif rates:
        bound = _percent(min(rate["high"] for rate in rates))
        lines.append(f"The rates agree with alpha. This corpus can confirm none below {bound}.")
    if study["marked_texts"]:
        needed = key["tokens_needed"]
        lines.append(
            f"Finding 95% of the marked texts takes about {needed:,} tokens, "
            "among those that are so long."
            if needed
            else "No length found 95% of the marked texts."
        )
    return lines


def robustness_report(study: Robustness) -> list[RenderableType]:
    numbers = ("Budget", "Changed", "Mean z", "Of baseline", "Detected")
    table = plain_table(("Attack", *numbers), right=numbers)
    for attack, curve in study["curves"].items():
        for index, point in enumerate(curve[1:]):
            table.add_row(
                "" if index else attack,
                f"{point['budget']:.0%}",
                f"{point['changed']:.0%}",
                f"{point['z']:.1f}",
                f"{point['fraction_of_baseline']:.0%}",
                f"{point['detection_rate']:.0%}",
            )
    baseline, control = study["curves"]["substitution"][0], study["control"]
    opening = (
        f"{study['scheme']}, {study['docs']} texts of {study['length']} tokens. Unedited, "
        f"{baseline['detection_rate']:.0%} are detected (mean z {baseline['z']:.1f}); of unmarked "
        f"controls, {control['detection_rate']:.0%} (mean z {control['z']:.1f})."
    )
    note = "Changed is the measured word edit distance. These attackers edit blindly; one who can"
    return [
        inert(opening, "bold"),
        "",
        table,
        "",
        inert(f"{note} query a detector needs fewer edits."),
    ]


def stealing_report(study: Stealing) -> list[RenderableType]:
    headings = ("Texts seen", "Guesses", "Precision", "Lift")
    table = plain_table(headings, right=headings)
    for point in study["curve"]:
        scored = (
            [f"{point['precision']:.0%}", f"{point['lift']:.2f}"]
            if point["guesses"]
            else ["-", "-"]
        )
        table.add_row(str(point["docs"]), str(point["guesses"]), *scored)
    if study["lift"] is None:
        opening = f"{study['scheme']}: too little text for the attacker to guess anything."
    else:
        verdict = "leaks its green list" if study["lift"] > 1.5 else "resists this attack"
        opening = (
            f"{study['scheme']} {verdict}: tokens guessed from {study['docs']} marked texts are "
            f"green {study['precision']:.0%} of the time, against {study['chance']:.0%} by chance."
        )
    note = "This attacker counts single tokens. With far more text, one can count token pairs too."
    return [inert(opening, "bold"), "", table, "", inert(note)]


def _rate(rate: Rate | None) -> str:
    if rate is None:
        return "-"
    return f"{_percent(rate['rate'])} [{_percent(rate['low'])}, {_percent(rate['high'])}]"


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
