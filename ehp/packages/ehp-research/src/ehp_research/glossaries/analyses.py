"""The analyses, and the entries of their summaries."""

from ehp_sn.definitions import Glossary, Term

SPATIAL_TUNING = Glossary(
    "glossary:spatial-tuning/v1",
    "A unit's rate map is its mean activity at each place. A unit is called a cell of some class "
    "only if its map has that form, is alike in both halves of the walks, and scores higher than "
    "any unit does in 95% of shuffles of the positions. “Not measurable” means that the test "
    "misses even ideal cells of that class in this world, on these walks.",
    "spatial tuning",
    covers=("analysis:spatial-tuning",),
    finding="{grid_cells} of its {structure_units} entorhinal units are hexagonal grid cells.",
    finding_figure="mec-rate-maps",
    terms={
        "structure_units": Term("entorhinal units", "The units that track position."),
        "grid_cells": Term("grid cells", "They fire on a hexagonal lattice."),
        "fourfold_cells": Term("fourfold cells", "They fire on a square lattice."),
        "band_cells": Term("band cells", "They fire in parallel stripes."),
        "border_cells": Term("border cells", "They fire along a wall."),
        "median_grid_score": Term(
            "median grid score of the grid cells",
            "How much more a map's pattern resembles itself turned by 60° than by 30°.",
            reference="Noise scores near 0, an ideal lattice about 1.4, and a grid cell over 0.8.",
        ),
        "median_grid_spacing": Term(
            "median spacing of the grid cells", "The distance between firing fields, in moves."
        ),
        "place_units": Term("hippocampal units", "The units that hold memories."),
        "place_cells": Term("place cells", "They fire in one compact field."),
        "cells_visited": Term("places visited", ""),
    },
)
REMAPPING = Glossary(
    "glossary:remapping/v1",
    "In animals, grid cells that fire together in one room do so in the next, while place cells "
    "are dealt out anew. This asks the same of the model's units, across environments that differ "
    "in their symbols and, unless the world has one start, in where the walk begins. Units that "
    "only add up moves keep their relations almost by construction.",
    "remapping",
    covers=("analysis:remapping",),
    terms={
        "structure": Term("entorhinal units", ""),
        "place": Term("hippocampal units", ""),
        "relation_correlation": Term(
            "relations kept",
            "The correlation, over pairs of units, between how alike their maps are in one "
            "environment and in the next.",
            reference="It is 1 if all relations are kept, and 0 if none is.",
        ),
        "shuffled_95th_percentile": Term(
            "chance level", "What shuffled unit labels exceed once in twenty times."
        ),
        "p": Term("p", "The share of shuffles that keep relations as well."),
        "map_correlation": Term(
            "own map kept",
            "The mean correlation of a unit's map with its own in the next environment.",
            reference="It is near 0 if maps shift or move.",
        ),
    },
)
MEMORY_DIAGNOSTICS = Glossary(
    "glossary:memory-diagnostics/v1",
    "The share of symbols that each of the model's pathways names right, by kind of step.",
    "memory pathways",
    covers=("analysis:memory-diagnostics",),
    terms={
        "accuracy": Term("accuracy", ""),
        "zero_shot": Term("zero-shot steps", ""),
        "novel_edge": Term("novel edges", ""),
        "revisit": Term("revisits", ""),
        "first_visit": Term("first visits", ""),
    },
)
LATENT_DYNAMICS = Glossary(
    "glossary:latent-dynamics/v1",
    "How far the model's slow state, z_H, and its fast one, z_L, move at each step of "
    "deliberation. A change that falls towards 0 means that the model has settled.",
    "hidden states",
    covers=("analysis:latent-dynamics",),
    terms={
        "steps": Term("steps of deliberation", ""),
        "last_z_h_change": Term("last change of the slow state", ""),
        "last_z_l_change": Term("last change of the fast state", ""),
    },
)
ROUTE_DECODING = Glossary(
    "glossary:route-decoding/v1",
    "The model predicts a path and waypoints for each cell. A fixed rule, which knows neither "
    "walls nor law, joins the waypoints into a route.",
    "decoded routes",
    covers=("analysis:route-decoding",),
    terms={
        "cases": Term("cases examined", ""),
        "decoded": Term("with a route", "The predicted path joins the start and every waypoint."),
        "valid": Term("with a valid route", ""),
    },
)
