"""What a package can register. A definition describes; it holds no data and no state."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from ehp_sn.core.arrays import Arrays
from ehp_sn.core.settings import Settings, Tree
from ehp_sn.store.records import Chunk, Records

Role = Literal["input", "target", "privileged", "mask", "metadata"]
Metrics = dict[str, float | None]


def _calling_module() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("ehp_sn", "dataclasses"):
        frame = frame.f_back
    return frame.f_globals.get("__name__", "") if frame else ""


@dataclass(frozen=True)
class Definition:
    kind: ClassVar[str]
    ref: str
    description: str
    # Where it and its functions were written. Their code is part of what it makes.
    modules: frozenset[str] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        functions = filter(callable, vars(self).values())
        modules = {getattr(function, "__module__", "") for function in functions}
        object.__setattr__(self, "modules", frozenset({*modules, _calling_module()}))


@dataclass(frozen=True)
class Build:
    """What a builder returns: facts about the whole release, and its records in chunks.

    `total` is for the progress bar. `documents` are stored as JSON after the last chunk, so the
    chunks may fill them in.
    """

    attributes: Tree
    chunks: Iterable[Chunk]
    total: int | None = None
    documents: Tree = field(default_factory=dict)


@dataclass(frozen=True)
class Substrate(Definition):
    """Task-neutral structure whose records follow `contract`.

    If the settings have a non-empty `source`, the digest of that file or folder replaces it in
    the identity.
    """

    kind = "substrate"
    settings: type[Settings]
    contract: str
    variant: Callable[[Any], str]
    build: Callable[[Any], Build]


@dataclass(frozen=True)
class LeakProbe:
    """For a task whose inputs hold its answers, such as the next symbol of a sequence.

    `alter` takes cases and the corpus attributes. It returns replacements for input channels, and
    a mask for each answer of the entries that must stay as they were. `meaning` ends the error.
    """

    alter: Callable[[Arrays, Tree], tuple[Arrays, Arrays]]
    meaning: str


@dataclass(frozen=True)
class Task(Definition):
    """Cases built from substrates, and the metrics that judge answers to them.

    `parents` maps a role to the contract it needs, or to several with None among them if the role
    may stay empty. `score` takes cases, answers and the corpus
    attributes. `baselines` gives the metrics of trivial agents. Each of `controls` returns
    replacements for input channels, to show what a model does without them. A model can be
    evaluated on another corpus only if the attributes in `must_match` are equal. `audit` takes
    cases and their metrics, and returns warnings about scores that no honest model could reach.
    """

    kind = "task"
    settings: type[Settings]
    parents: Mapping[str, str | tuple[str | None, ...]]
    channels: Mapping[str, Role]
    build: Callable[[Any, Mapping[str, Records]], Build]
    score: Callable[[Arrays, Arrays, Tree], Metrics]
    baselines: Callable[[Arrays, Tree], dict[str, Metrics]]
    controls: Mapping[str, Callable[[Arrays], Arrays]] = field(default_factory=dict)
    must_match: tuple[str, ...] = ()
    audit: Callable[[Arrays, Metrics], list[str]] = lambda cases, metrics: []
    leak_probe: LeakProbe | None = None


@dataclass(frozen=True)
class Model(Definition):
    kind = "model"
    settings: type[Settings]
    departures: tuple[str, ...] = ()


@dataclass(frozen=True)
class Analysis(Definition):
    """Turns the stored arrays named in `needs` into a summary and derived arrays."""

    kind = "analysis"
    settings: type[Settings]
    needs: tuple[str, ...]
    compute: Callable[[Any, Arrays, Tree], tuple[Tree, Arrays]]


@dataclass(frozen=True)
class Term:
    """A metric, baseline, variant or control, in words for someone who has not read the code.

    `reference` gives a metric's chance level or ceiling, and no interval leaves its `bounds`.
    `is_count` marks a number that describes the cases, and `is_ceiling` a baseline that no honest
    model can beat.
    """

    title: str
    meaning: str
    better: Literal["higher", "lower", ""] = ""
    reference: str = ""
    bounds: tuple[float, float] = (-math.inf, math.inf)
    is_count: bool = False
    is_ceiling: bool = False


@dataclass(frozen=True)
class Glossary(Definition):
    """What reports say of the tasks, models or analyses that it `covers`, such as `task:arena`.

    `source` cites a paper. Each of `caveats` stands beside the figure, or the entry of an
    analysis's summary, that it is named after. `finding` is an analysis's sentence for the top of
    a report, with whole numbers from its summary in braces. If none is 0, the figure called
    `finding_figure` stands with it.
    """

    kind = "glossary"
    title: str
    covers: tuple[str, ...]
    source: str = ""
    terms: Mapping[str, Term] = field(default_factory=dict)
    caveats: Mapping[str, str] = field(default_factory=dict)
    finding: str = ""
    finding_figure: str = ""
