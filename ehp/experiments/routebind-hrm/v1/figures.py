"""The semantic-spatial figure."""

from ehp_research.figures.marks import cells, graph_marks, grid_panel, symbol_marks
from ehp_sn.figures import (
    FigureComposition,
    FigureData,
    FigureSelection,
    Image,
    Line,
    Panel,
    Points,
    SourceRole,
    array_figure,
)
from ehp_sn.figures.composition import GREEN, ORANGE, SKY

FIELDS = ("trajectory", "waypoint", "target_trajectory", "target_waypoint")
ARRAYS = ("optimal_cost", *FIELDS, "passable", "symbols", "start_flag", "route", "accepted", "law")


def compose(data: FigureData) -> FigureComposition:
    case = data["ids"][0]
    symbols = data["symbols"][case]
    start = data["start_flag"][case]
    route, accepted = (data[name][case][data[name][case] >= 0] for name in ("route", "accepted"))
    titles = (
        "Predicted trajectory",
        "Predicted waypoints",
        "Target trajectory",
        "Target waypoints",
    )
    panels = {
        key: grid_panel(
            title,
            [Image(data[name][case], "Field value" if key == "d" else "")],
            "Row" if key == "a" else "",
        )
        for key, title, name in zip("abcd", titles, FIELDS, strict=True)
    }
    width = symbols.shape[1]
    walked = [
        *symbol_marks(data["passable"][case], symbols),
        # Off centre, so that the line does not strike through the symbols.
        Line(route % width + 0.3, route // width + 0.3, "decoded route", GREEN),
        cells(start, "start", SKY, "s", 110),
        Points(accepted % width, accepted // width, "accepted", ORANGE, size=130),
    ]
    panels["e"] = grid_panel("Valid route" if len(accepted) else "No valid route", walked)
    chain = [*symbols[start].tolist(), *symbols.flat[accepted].tolist()]
    panels["f"] = Panel(
        "The hidden law", "", "", graph_marks(data["law"], chain, "", True), frame=False
    )
    caption = (
        f"Predicted and target fields for case {case}, the route decoded from the prediction, and "
        "its symbols in the law, from the start's to the goal's. The model never sees the law. "
        "By default this is the analysed case with the longest optimal route."
    )
    return FigureComposition(["abcd", "eeff"], panels, caption, 0.66, (1, 1.5))


FIGURES = [
    array_figure(
        "figure:routebind-hrm-semantic-spatial/v1",
        "Predicted fields, the decoded route and the law",
        SourceRole("analysis", "analysis:route-decoding/v1", tuple(f"derived/{n}" for n in ARRAYS)),
        compose,
        FigureSelection(order="highest"),
    )
]
