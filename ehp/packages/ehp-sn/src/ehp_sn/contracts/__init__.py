"""The contracts between substrates and tasks. Constructing a value validates it."""

from ehp_sn.contracts.action_graph import ActionGraph
from ehp_sn.contracts.digraph import SimpleDigraph
from ehp_sn.contracts.domain import Domain
from ehp_sn.contracts.field import CategoricalField, Vocabulary
from ehp_sn.contracts.topology import MOVES, RasterTopology

RECORD_READERS = {
    kind.contract: kind.from_record
    for kind in (RasterTopology, CategoricalField, SimpleDigraph, ActionGraph)
}
__all__ = [
    "MOVES",
    "RECORD_READERS",
    "ActionGraph",
    "CategoricalField",
    "Domain",
    "RasterTopology",
    "SimpleDigraph",
    "Vocabulary",
]
