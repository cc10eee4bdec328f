"""A model's activity on an evaluation's cases, with labelled axes."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ehp_sn.core.arrays import Array
from ehp_sn.core.settings import Tree
from ehp_sn.errors import EhpError, require
from ehp_sn.figures.sinks import export_file
from ehp_sn.stages.evaluation import label
from ehp_sn.stages.run.restoring import Subject, trained_settings
from ehp_sn.workspace.experiment import Runtime, resolve_experiment
from ehp_sn.workspace.workspace import ArtifactLike, PathLike, WorkspaceLike, as_workspace

if TYPE_CHECKING:
    import xarray


def _channel_axes(name: str, array: Array, corpus: Tree) -> tuple[str, ...]:
    """The axes after the case, known by their sizes."""
    if array.shape[1:] == (corpus.get("height"), corpus.get("width")):
        return "row", "column"
    if array.shape[1:] == (corpus.get("steps"),):
        return ("step",)
    return tuple(f"{name}_{axis}" for axis in range(1, array.ndim))


def activations(
    evaluation: ArtifactLike, *, cases: int = 8, workspace: WorkspaceLike = "."
) -> "xarray.Dataset":
    """Run an evaluation's model again, overrides and lesions included, on its first `cases`.

    The result has a variable for each population. The cases' own channels are coordinates, so
    that they come along into pandas.

        activations(scored)["structure"].to_dataframe()
    """
    try:
        import xarray
    except ImportError as error:
        raise EhpError("input_missing", "This needs xarray. Run: pip install xarray") from error
    import torch

    require(cases >= 1, "Ask for at least one case.", "usage")
    workspace = as_workspace(workspace)
    scored = workspace.open(evaluation, "evaluation")
    run = workspace.input_of(scored, "run")
    experiment = resolve_experiment(run.definition, workspace=workspace)
    facts = scored.attributes
    model = trained_settings(experiment, run)["model"] | facts["model"]
    inputs = scored.manifest.inputs
    subject = Subject(experiment, run, inputs["weights"], model, facts.get("lesions", {}))
    names = [name for name in scored.array_names if name.startswith("cases/")]
    channels = {name.removeprefix("cases/"): np.array(scored.array(name)[:cases]) for name in names}
    runtime = Runtime(**scored.read_json("config.json")["request"]["runtime"] | {"device": "auto"})
    with subject.open(facts["corpus"], runtime, inputs["seed"]) as session:
        given = session.tensors(channels, experiment.file.channels.input, slice(None))
        with torch.no_grad(), session.autocast():
            found = session.binding.eval().activations(given)
    message = f"{run.definition} has no activations. Give its binding an `activations` method."
    require(found, message, "incompatible_input")
    variables = {
        name: (
            ("case", *axes),
            (values.float() if values.is_floating_point() else values).cpu().numpy(),
        )
        for name, (axes, values) in found.items()
    }
    coordinates = {
        f"case_{name}" if name in variables else name: (
            ("case", *_channel_axes(name, array, facts["corpus"])),
            array,
        )
        for name, array in channels.items()
    }
    about = {"experiment": run.definition, "evaluation": scored.ref, "regime": label(scored)}
    dataset = xarray.Dataset(variables, coordinates, about)
    return dataset.assign_coords({axis: np.arange(size) for axis, size in dataset.sizes.items()})


def export_activations(
    evaluation: ArtifactLike,
    output: PathLike,
    *,
    variable: str | None = None,
    cases: int = 8,
    overwrite: bool = False,
    workspace: WorkspaceLike = ".",
) -> Path:
    """Write `activations` as NetCDF (.nc), or one `variable` of them as a long table (.csv).

    export_activations(scored, "structure.csv", variable="structure")
    """
    path = Path(output).expanduser().resolve()
    suffix = path.suffix.lower()
    require(suffix in (".nc", ".csv"), f"{path} must end in .nc or .csv.", "usage")
    message = f"{path} exists. Choose another --output, or add --overwrite."
    require(overwrite or not path.exists(), message, "destination_conflict")
    dataset = activations(evaluation, cases=cases, workspace=workspace)
    if (variable or suffix == ".csv") and variable not in dataset.data_vars:
        raise EhpError("usage", f"Give --variable, one of: {', '.join(map(str, dataset))}.")
    if suffix == ".csv":
        content = dataset[variable].to_dataframe().to_csv().encode()
    else:
        chosen = dataset[[variable]] if variable else dataset
        # NetCDF 3, which needs only SciPy, has no unsigned bytes.
        unsigned = [name for name, array in chosen.variables.items() if array.dtype == np.uint8]
        encoding = {name: {"dtype": "int16"} for name in unsigned}
        content = bytes(chosen.to_netcdf(engine="scipy", encoding=encoding))
    export_file(path, content)
    return path
