"""Tables of scores: one condition against its baselines, or several on the same cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from ehp_sn.core.digests import digest
from ehp_sn.stages.evaluation import label
from ehp_sn.stages.report.scores import Interval, pooled, score_rows
from ehp_sn.stages.report.wording import Wording
from ehp_sn.store.artifact import Artifact

# No more fit on a phone or a printed page.
MAX_COLUMNS = 5
MODEL = "model"
Rows = Mapping[str, Mapping[str, Interval]]


@dataclass(frozen=True)
class ScoreTable:
    """`evaluations` differ only in their run, and `about` says what their cases are."""

    evaluations: Sequence[Artifact]
    about: str
    rows: Rows
    wording: Wording

    @classmethod
    def of(cls, evaluations: Sequence[Artifact], about: str, wording: Wording) -> Self:
        results = [score_rows(evaluation.read_json("metrics.json")) for evaluation in evaluations]
        rows = {name: pooled([each[name] for each in results], wording) for name in results[0]}
        return cls(evaluations, about, rows, wording)

    @property
    def label(self) -> str:
        return label(self.evaluations[0])

    @property
    def changes(self) -> str:
        """What was done to the model, as in ` (structure lesioned at 3)`, or nothing."""
        return self.label.removeprefix(self.evaluations[0].attributes["regime"])

    @property
    def cases(self) -> str:
        """As in `1,024 test cases`."""
        first = self.evaluations[0]
        count = first.attributes["cases"]
        return f"{count:,} {first.manifest.inputs['split']} case{'s' * (count != 1)}"

    @property
    def diagnostic(self) -> bool:
        return self.evaluations[0].attributes["diagnostic"]

    @property
    def scored_on(self) -> str:
        """Equal for tables of the same cases."""
        first = self.evaluations[0]
        resources = first.manifest.resources.items()
        cases = {name: each.digest for name, each in resources if name.startswith("cases/")}
        # A corpus also holds what all of its cases share, such as a hidden law.
        return digest([cases, first.attributes["corpus"]])

    @property
    def counts(self) -> dict[str, int]:
        """Whole numbers that belong to the cases and not to a model, such as a number of steps."""
        return {
            name: round(value["mean"] or 0)
            for name, value in self.rows[MODEL].items()
            if self.wording.term(name).is_count
        }


def column_groups(rows: Rows, wording: Wording) -> list[list[str]]:
    metrics = dict.fromkeys(metric for row in rows.values() for metric in row)
    scores = [metric for metric in metrics if not wording.term(metric).is_count]
    groups = -(-len(scores) // MAX_COLUMNS)
    size = -(-len(scores) // max(groups, 1))
    return [scores[group * size : (group + 1) * size] for group in range(groups)]
