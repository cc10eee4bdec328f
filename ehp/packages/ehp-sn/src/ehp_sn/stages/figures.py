"""The figures that an artifact can feed."""

from ehp_sn.core.references import choose
from ehp_sn.errors import require
from ehp_sn.figures import FigureRequest, FigureSpec, RenderContext, RenderedFigure
from ehp_sn.figures.learning import LEARNING_CURVES
from ehp_sn.figures.pipeline import render_figure
from ehp_sn.store.artifact import Artifact
from ehp_sn.workspace.experiment import find_experiments, resolve_experiment
from ehp_sn.workspace.workspace import ArtifactLike, Workspace, WorkspaceLike, as_workspace


def figures_for(artifact: Artifact, workspace: Workspace) -> list[FigureSpec]:
    """The figures that this artifact alone can feed, including its experiment's own."""
    specs = [LEARNING_CURVES, *workspace.registry.all(FigureSpec)]
    ref = artifact.attributes.get("experiment", artifact.definition)
    folder = find_experiments(workspace).get(ref)
    if folder and (folder / "figures.py").exists():
        specs += resolve_experiment(ref, workspace=workspace).module("figures").FIGURES
    return [spec for spec in specs if spec.contract.fits(artifact)]


def draw(
    artifact: ArtifactLike,
    figure: str = "auto",
    *,
    request: FigureRequest | None = None,
    context: RenderContext | None = None,
    workspace: WorkspaceLike = ".",
) -> RenderedFigure:
    """Render a figure of an artifact. `auto` works when exactly one figure fits.

    `request` picks the cases or units, and `context` the size and format. A notebook displays
    the result, and its `content` holds the file's bytes.

        draw(run, "learning-curves", context=RenderContext(format="png"))
    """
    workspace = as_workspace(workspace)
    source = workspace.open(artifact)
    specs = {spec.ref: spec for spec in figures_for(source, workspace)}
    require(specs, f"No figure fits {source}. Analyses have their own.", "incompatible_input")
    message = f"Several figures fit {source}. Choose one of: {', '.join(specs)}."
    require(figure != "auto" or len(specs) == 1, message, "ambiguous_reference")
    ref = next(iter(specs)) if figure == "auto" else choose("figure", figure, specs)
    return render_figure(specs[ref], source, request, context)
