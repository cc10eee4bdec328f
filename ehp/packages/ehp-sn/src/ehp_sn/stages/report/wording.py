"""What a report calls things: the glossaries of its task, its model and its analyses."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from ehp_sn.definitions import Glossary, Term
from ehp_sn.workspace.experiment import Experiment
from ehp_sn.workspace.workspace import Workspace


def glossary_of(ref: str | None, workspace: Workspace) -> Glossary | None:
    name = (ref or "").rpartition("/")[0]
    return next((each for each in workspace.registry.all(Glossary) if name in each.covers), None)


@dataclass(frozen=True)
class Wording:
    terms: Mapping[str, Term]
    caveats: Mapping[str, str]

    @classmethod
    def of(cls, refs: Iterable[str | None], workspace: Workspace) -> Self:
        """Where two of these definitions explain one name, the later does."""
        found = [glossary for ref in refs if (glossary := glossary_of(ref, workspace))]
        return cls(
            {name: term for glossary in found for name, term in glossary.terms.items()},
            {name: text for glossary in found for name, text in glossary.caveats.items()},
        )

    @classmethod
    def of_experiment(cls, experiment: Experiment) -> Self:
        return cls.of((experiment.file.task, experiment.file.model), experiment.workspace)

    def with_caveats(self, caveats: Mapping[str, str]) -> Self:
        return type(self)(self.terms, {**self.caveats, **caveats})

    def term(self, name: str) -> Term:
        """Of a metric, or of a row such as `baseline: chance`. One that nothing explains has no
        meaning, and its name for a title."""
        name = name.rpartition(": ")[2]
        return self.terms.get(name, Term(name.replace("_", " "), ""))
