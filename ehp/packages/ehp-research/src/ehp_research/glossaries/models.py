"""The models and their papers, with their variants, statistics and caveats."""

import math

from ehp_sn.definitions import Glossary, Term

_PATHWAYS = {
    "path_integrated": Term(
        "path-integrated pathway", "The model's answer, made from its moves before it sees."
    ),
    "corrected": Term(
        "corrected pathway",
        "The same model after it has seen the symbol and corrected its position by it. This is no "
        "prediction.",
    ),
    "posterior": Term(
        "posterior pathway",
        "The same model reading back the symbol that it has just seen. This is no prediction.",
    ),
}
_BUILT_IN = (
    "By construction, not a discovery: each of TEM-t's hippocampal units is the memory of one "
    "symbol at one place, so it fires there, and elsewhere when the symbols are drawn anew."
)
TEM_T = Glossary(
    "glossary:tem-t/v1",
    "The Tolman-Eichenbaum Machine written as a transformer. Its entorhinal units track position "
    "from moves alone, and attention over earlier steps, its hippocampus, recalls what was seen at "
    "a like position.",
    "TEM-t",
    covers=("model:tem-t",),
    source="From Whittington, Warren and Behrens (2022), “Relating transformers to models and "
    "neural representations of the hippocampal formation”.",
    terms=_PATHWAYS,
    caveats=dict.fromkeys(
        ("hpc-place-summary", "remapping", "place_cells", "place.relation_correlation"), _BUILT_IN
    ),
)
TEM = Glossary(
    "glossary:tem/v1",
    "The Tolman-Eichenbaum Machine. Its entorhinal units track position from moves, and its "
    "hippocampal units bind that position to what is seen there in a Hebbian memory.",
    "TEM",
    covers=("model:tem",),
    source="From Whittington et al. (2020), “The Tolman-Eichenbaum Machine: unifying space and "
    "relational memory through generalization in the hippocampal formation”.",
    terms=_PATHWAYS,
    caveats=dict.fromkeys(
        ("hpc-place-summary", "place_cells"),
        "Partly by construction: a hippocampal unit is a product of position and symbol, so it "
        "can fire only where its symbols lie, even untrained.",
    ),
)

_HALTING = {
    "mean_halt_step": Term(
        "mean halt step",
        "After how many steps of deliberation the model would stop by itself.",
        reference="It lies between 1 and the step limit, and is a cost rather than a score.",
        bounds=(1, math.inf),
    ),
    "halted": Term("stopped early", "The same model's answer at the step where it would stop."),
    "full_depth": Term("all steps", "The same model's answer if it is made to take every step."),
}
_HRM = (
    "The Hierarchical Reasoning Model: two recurrent transformer modules, a fast one nested in a "
    "slow one, revise an answer over several steps of deliberation."
)
_HRM_PAPER = "From Wang et al. (2025), “Hierarchical Reasoning Model”."
HRM = Glossary("glossary:hrm/v1", _HRM, "HRM", ("model:hrm",), _HRM_PAPER, _HALTING)
HRM_RL = Glossary(
    "glossary:hrm-rl/v1",
    f"{_HRM} This version learns from rewards when to stop.",
    "HRM-rl",
    ("model:hrm-rl",),
    _HRM_PAPER,
    _HALTING,
)
TRM = Glossary(
    "glossary:trm/v1",
    "The Tiny Recursive Model: one small network, with no hierarchy, revises a hidden state and "
    "an answer in turn.",
    "TRM",
    ("model:trm",),
    "From Jolicoeur-Martineau (2025), “Less is more: recursive reasoning with tiny networks”.",
    _HALTING,
)
TRANSFORMER = Glossary(
    "glossary:transformer/v1",
    "A stack of attention blocks that answers in one pass, with no recurrence.",
    "The plain transformer",
    ("model:transformer",),
    "After Vaswani et al. (2017), “Attention is all you need”.",
)
CONV = Glossary(
    "glossary:conv/v1",
    "One 3×3 convolutional rule, applied again and again, with no hierarchy or attention.",
    "The recurrent convolution",
    ("model:conv",),
    "It follows no one paper, and is closest to Bansal et al. (2022), “End-to-end algorithm "
    "synthesis with recurrent networks”.",
    _HALTING,
)
TEM_T_HRM = Glossary(
    "glossary:tem-t-hrm/v1",
    "A trained and frozen TEM-t, the Tolman-Eichenbaum Machine as a transformer, recalls a map "
    f"from the walk, and HRM plans on that map. {_HRM}",
    "HRM on TEM-t's memory",
    ("model:tem-t-hrm",),
    "The two are from Whittington, Warren and Behrens (2022) and Wang et al. (2025); neither "
    "paper joins them.",
    _HALTING,
)
