"""A profile in words."""

from typebench.contracts.reports import Cost, ProfileResult
from typebench.present import text
from typebench.present.blocks import Block, Failure, Heading, Paragraph, Table, notes


def _row(cost: Cost, total: Cost) -> list[str]:
    low, high = cost.interval
    share = f"{max(0, cost.cpu_s) / total.cpu_s:.0%}" if total.cpu_s else text.NOTHING
    return [cost.name, f"{cost.cpu_s:.3f} s", f"{low:.3f} to {high:.3f}", share]


def report(result: ProfileResult) -> list[Block]:
    if (total := result.total) is None:
        return [Failure(result.run)]
    columns = ("CPU time", "95% interval", "Share")
    blocks: list[Block] = [
        Heading(f"{result.run.label} on {text.Comparison([result.run]).title}"),
        Table(("Part", *columns), [_row(cost, total) for cost in (*result.parts, total)]),
    ]
    leaders: list[str] = []
    for kind, costs in (("package", result.packages), ("file", result.files)):
        if costs:
            rows = [_row(cost, total) for cost in costs]
            blocks += [Heading(f"Costliest {kind}s"), Table((kind.capitalize(), *columns), rows)]
            leaders.append(f"The costliest {kind} is {costs[0].name}, at {rows[0][-1]} of the run.")
        else:
            leaders.append(f"No one {kind} was shown to stand out.")
    method = [
        f"Means of {result.rounds} shuffled rounds. Start-up is a check of one line.",
        "A package or file costs what the run saves without it, which includes what its importers "
        "spend on its types. So these costs overlap.",
    ]
    if result.gaps:
        leaders.append("The search was not finished, so something may cost more.")
    gaps = [Paragraph(gap, "bold red") for gap in result.gaps]
    return [*blocks, *notes(method), *gaps, Paragraph(" ".join(leaders), "bold")]
