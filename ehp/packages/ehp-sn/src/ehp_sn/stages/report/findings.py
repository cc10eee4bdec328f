"""What a report's results come to, in a few sentences."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ehp_sn.stages.report.noise import Lead, Sample, lead
from ehp_sn.stages.report.scores import baseline_rows
from ehp_sn.stages.report.sections import CONTROL, Section
from ehp_sn.stages.report.tables import MODEL, Rows, ScoreTable


@dataclass(frozen=True)
class SideBySide:
    """The tables of conditions that were scored on the same cases. `leads` are those of `best`,
    on `metric`, over each of the others that is not a control, from the closest on."""

    tables: Mapping[str, ScoreTable]
    metric: str
    best: str | None
    leads: Mapping[str, Lead]

    @property
    def first(self) -> ScoreTable:
        return min(self.tables.values(), key=lambda table: bool(table.changes))

    @property
    def rows(self) -> Rows:
        models = {title: table.rows[MODEL] for title, table in self.tables.items()}
        return models | baseline_rows(self.first.rows)

    def shows_all_of(self, table: ScoreTable) -> bool:
        is_here = any(table is own for own in self.tables.values())
        return is_here and table.label == self.first.label and {*table.rows} <= {MODEL, *self.rows}

    def span(self, rival: str) -> str:
        """The interval of a lead, within what the metric allows."""
        low, high = self.first.wording.term(self.metric).bounds
        own = self.leads[rival]
        ends = (max(own.size - own.margin, low - high), min(own.size + own.margin, high - low))
        return " to ".join(map(_number, ends)) if own.sources else "unknown"


def _number(value: float) -> str:
    """Three decimals, or four where three would pass for exactly 0 or 1."""
    short = f"{value:.3f}"
    return f"{value:.4f}" if abs(float(short)) in (0, 1) and value != float(short) else short


def _mean(table: ScoreTable, metric: str, row: str = MODEL) -> float | None:
    return table.rows[row][metric]["mean"] if metric in table.rows[row] else None


def _compared(scored: Sequence[tuple[Section, ScoreTable]]) -> SideBySide:
    own = {section.title + table.changes: section for section, table in scored}
    tables = {section.title + table.changes: table for section, table in scored}
    first = scored[0][0]
    metric = first.primary_metric
    rivals = {title: section for title, section in own.items() if not section.is_control}
    means = {title: _mean(tables[title], metric) for title in rivals}
    known = {title: mean for title, mean in means.items() if mean is not None}
    if len(known) < 2 or any(section.is_smoke for section in rivals.values()):
        return SideBySide(tables, metric, None, {})
    best, *others = sorted(known, key=lambda title: -known[title])
    task = first.experiment.task if first.experiment else None
    samples = {title: Sample.of(tables[title].evaluations, task, metric) for title in known}
    leads = {title: lead(samples[best], samples[title], len(others)) for title in others}
    return SideBySide(tables, metric, best, leads)


def side_by_side(sections: Sequence[Section]) -> list[SideBySide]:
    """One for each set of cases that several conditions were scored on, the test set first."""
    scored: dict[str, dict[str, tuple[Section, ScoreTable]]] = defaultdict(dict)
    for section in sections:
        for table in (section.headline, *section.tables):
            scored[table.scored_on].setdefault(section.title, (section, table))
    return [_compared(list(each.values())) for each in scored.values() if len(each) > 1]


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _verdict(shared: SideBySide, best: str) -> str:
    rival, closest = next(iter(shared.leads.items()))
    top, second = (_number(_mean(shared.tables[t], shared.metric) or 0) for t in (best, rival))
    metric = shared.first.wording.term(shared.metric).title
    where = f"in {metric} on the same {shared.first.cases}"
    if closest.size == 0:
        return f"{best} and {rival} are level {where}, at {top}."
    rank = "is better than" if len(shared.leads) == 1 else "is best, ahead of"
    rank = rank if closest.is_beyond_noise else "scores higher than"
    text = f"{best} {rank} {rival} {where}: {top} against {second}."
    if not closest.sources:
        return f"{text} There are too few seeds and cases to tell whether that is noise."
    side = "beyond" if closest.is_beyond_noise else "within"
    noise = f"the noise of {_listed(closest.sources)}"
    text += f" That lead is {side} {noise} (95% interval {shared.span(rival)})"
    text += "." if closest.is_beyond_noise else ", so neither is shown to be better."
    if close := [t for t, own in shared.leads.items() if t != rival and not own.is_beyond_noise]:
        text += f" Its lead is within the noise over {_listed(close)}."
    if "seeds" not in closest.sources:
        text += " One seed cannot show how much another training would differ: use --seeds 0,1,2."
    return text


def _against_baselines(table: ScoreTable, metric: str, score: float) -> str:
    scores = {
        table.wording.term(name): value
        for name in baseline_rows(table.rows)
        if (value := _mean(table, metric, name)) is not None
    }
    rivals = {term: value for term, value in scores.items() if not term.is_ceiling}
    if not rivals:
        return ""
    best = max(rivals, key=lambda term: rivals[term])
    relation = "against" if score > rivals[best] else "which is no better than"
    return f", {relation} {_number(rivals[best])} for the best baseline ({best.title})"


def _score(section: Section, subject: str, with_baselines: bool) -> str:
    table = section.headline
    metric = section.primary_metric
    title = section.primary_title
    cases = table.cases + ("" if table.label == "test" else f" of {table.label}")
    if (score := _mean(table, metric)) is None:
        return f"{subject} has no {title}: it is undefined on these {cases}."
    values = [value for value in table.rows[MODEL][metric]["values"] if value is not None]
    shown = _number(score)
    if values[1:]:
        shown += f" ({len(values)} seeds, {_number(min(values))} to {_number(max(values))})"
    against = _against_baselines(table, metric, score) if with_baselines else ""
    return f"{subject} scores {shown} in {title} on {cases}{against}."


def _analysed(section: Section) -> list[str]:
    sentences: list[str] = []
    for analysis in section.analyses:
        words = {
            name: _listed(list(map(str, own))) if len(set(own)) > 1 else str(own[0])
            for name, own in analysis.finding_counts.items()
        }
        if words and analysis.glossary:
            finding = analysis.glossary.finding.format_map(words)
            sentences.append(f"{finding.removesuffix('.')}{analysis.table.changes}.")
    return sentences


def findings(sections: Sequence[Section], shared: Sequence[SideBySide]) -> list[str]:
    """The main finding, then one for each control."""
    main = [section for section in sections if not section.is_control] or sections
    if smoke := [section for section in main if section.is_smoke]:
        updates = smoke[0].settings["training.max_steps"]
        who = "This" if len(smoke) == len(main) else _listed([each.title for each in smoke])
        return [
            f"{who} is a smoke run of {updates} updates, which has learned nothing. It shows that "
            "the pipeline works, and its scores say nothing about the model."
        ]
    if verdicts := [_verdict(each, each.best) for each in shared if each.best]:
        return verdicts[:1]
    found: list[str] = []
    for section in sections:
        subject = section.model.title if section.model and len(main) == 1 else section.title
        if section.is_control:
            subject = f"The {section.title.removeprefix(CONTROL)} control"
        sentences = [_score(section, subject, not section.is_control), *_analysed(section)]
        found.append(" ".join(sentences))
    return found
