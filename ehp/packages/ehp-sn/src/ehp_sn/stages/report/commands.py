"""The commands that make stored results again, from nothing."""

import json
import shlex
from collections.abc import Iterable, Sequence

from ehp_sn.core.settings import Tree, flatten
from ehp_sn.errors import EhpError
from ehp_sn.stages.run.finished import open_checkpoint
from ehp_sn.store.artifact import Artifact
from ehp_sn.store.plan import Plan
from ehp_sn.workspace.workspace import Workspace

SEED = "experiment.training.seed"
# These name other artifacts or this machine, and are not settings to repeat.
_PLACES = ("request.corpus", "request.init_from", "request.parents", "request.runtime.device")
# A run that is given its corpus does not read these.
_DATA = ("experiment.substrates", "experiment.corpora")


def _options(settings: Tree, origins: dict[str, str], left_out: tuple[str, ...] = ()) -> list[str]:
    """The preset, and `--set` for each value that came neither from it nor from a default."""
    presets = {by.removeprefix("preset ") for by in origins.values() if by.startswith("preset ")}
    options = ["--preset", *presets] if presets else []
    hidden = tuple(f"{path}." for path in (*_PLACES, *left_out))
    for path, value in flatten(settings).items():
        by = origins.get(path, "default")
        chosen = by not in ("default", "experiment") and not by.startswith("preset ")
        if chosen and not f"{path}.".startswith(hidden):
            options += ["--set", f"{path}={json.dumps(value)}"]
    return options


def workflow_command(
    words: Sequence[str], plans: Sequence[Plan], swept: tuple[str, ...] = ()
) -> list[str]:
    """The one command that asked for `plans`, or none if they start from stored artifacts."""
    first = plans[0]
    request = first.settings["request"]
    if request["corpus"] or request["init_from"] or first.inputs["numerics"]["processes"] > 1:
        return []
    seeds = list(dict.fromkeys(str(plan.inputs["training"]["seed"]) for plan in plans))
    seeding = ["--seeds" if seeds[1:] else "--seed", ",".join(seeds)]
    options = _options(first.settings, first.origins, (SEED, *swept))
    return [shlex.join(["ehp-sn", *words, *seeding, *options])]


def was_split_to_fit(run: Artifact) -> bool:
    """Whether free memory chose the size of a pass, which changes the result's last bits."""
    numerics = run.manifest.inputs["numerics"]
    whole = run.manifest.inputs["training"]["batch_size"] // numerics["processes"]
    return "micro_batch" not in numerics and run.provenance.get("micro_batch", whole) < whole


class _Steps:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        # From the place that a command writes to that command, in the order to run them.
        self.commands: dict[str, str] = {}

    def _input(self, artifact: Artifact, role: str) -> str:
        return self.remake(self.workspace.input_of(artifact, role))

    def _corpus(self, artifact: Artifact) -> str:
        """A corpus works without its parents, but cannot be built again without them."""
        try:
            return self._input(artifact, "corpus")
        except EhpError:
            return artifact.provenance["related"]["corpus"]

    def _training(self, run: Artifact) -> list[str]:
        words = ["train", "run", run.definition, "--corpus", self._corpus(run)]
        if start := run.read_json("config.json")["request"]["init_from"]:
            try:
                earlier, weights = open_checkpoint(self.workspace, start)
                start = f"{self.remake(earlier)}/{weights}"
            except EhpError:
                pass
            words += ["--init-from", start]
        if was_split_to_fit(run):
            words += ["--set", f"request.micro_batch={run.provenance['micro_batch']}"]
        return words

    def _words(self, artifact: Artifact) -> list[str]:
        match artifact.kind:
            case "substrate":
                return ["data", "build", artifact.definition]
            case "corpus":
                roles = artifact.provenance["related"]
                parents = [f"--parent={role}={self._input(artifact, role)}" for role in roles]
                return ["tasks", "build", artifact.definition, *parents]
            case "run":
                return self._training(artifact)
            case "evaluation":
                weights = f"{self._input(artifact, 'run')}/{artifact.manifest.inputs['weights']}"
                corpus = self._corpus(artifact)
                return ["evaluate", "run", "--checkpoint", weights, "--corpus", corpus]
            case _:
                evaluation = self._input(artifact, "evaluation")
                return ["analyze", "run", artifact.definition, "--input", evaluation]

    def remake(self, artifact: Artifact) -> str:
        """Add the commands for an artifact and its inputs, and return where they put it."""
        place = f"remade/{artifact.kind}-{artifact.fingerprint[:8]}"
        if place not in self.commands:
            processes = artifact.manifest.inputs.get("numerics", {}).get("processes", 1)
            torchrun = f"torchrun --standalone --nproc-per-node {processes} -m ehp_sn"
            options = _options(
                artifact.read_json("config.json"), artifact.provenance["sources"], _DATA
            )
            words = shlex.join([*self._words(artifact), *options, "--output", place])
            self.commands[place] = f"{torchrun if processes > 1 else 'ehp-sn'} {words}"
        return place


def step_commands(results: Iterable[Artifact], workspace: Workspace) -> list[str]:
    """One command for each artifact behind `results`, which it writes under `remade/`."""
    steps = _Steps(workspace)
    for result in results:
        steps.remake(result)
    return list(steps.commands.values())
