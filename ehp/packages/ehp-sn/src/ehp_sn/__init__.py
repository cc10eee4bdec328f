"""EHP-SN's framework: substrate, corpus, run, evaluation, analysis, figure, report.

It knows no science. Importing it loads neither PyTorch nor Matplotlib.
"""

from ehp_sn.errors import EhpError
from ehp_sn.figures.pipeline import prepare_figure, render_figure, render_figure_projection
from ehp_sn.stages.analysis import analyze, plan_analysis
from ehp_sn.stages.data import build_corpus, build_substrate, plan_corpus, plan_substrate
from ehp_sn.stages.evaluation import evaluate, plan_evaluation
from ehp_sn.stages.export import activations, export_activations
from ehp_sn.stages.figures import draw
from ehp_sn.stages.report.build import build_report, export_report, plan_report
from ehp_sn.stages.run.estimate import estimate_training
from ehp_sn.stages.run.plan import plan_training
from ehp_sn.stages.run.restoring import load_model
from ehp_sn.stages.run.train import train
from ehp_sn.store.artifact import Artifact
from ehp_sn.store.plan import Plan
from ehp_sn.store.records import Records
from ehp_sn.workflows.compare import compare
from ehp_sn.workflows.inspect import inspect
from ehp_sn.workflows.pooling import reproduce_seeds
from ehp_sn.workflows.reproduce import reproduce
from ehp_sn.workflows.sweep import sweep
from ehp_sn.workspace.experiment import resolve_experiment
from ehp_sn.workspace.workspace import Workspace

__version__ = "0.4.0"
__all__ = [
    "Artifact",
    "EhpError",
    "Plan",
    "Records",
    "Workspace",
    "activations",
    "analyze",
    "build_corpus",
    "build_report",
    "build_substrate",
    "compare",
    "draw",
    "estimate_training",
    "evaluate",
    "export_activations",
    "export_report",
    "inspect",
    "load_model",
    "plan_analysis",
    "plan_corpus",
    "plan_evaluation",
    "plan_report",
    "plan_substrate",
    "plan_training",
    "prepare_figure",
    "render_figure",
    "render_figure_projection",
    "reproduce",
    "reproduce_seeds",
    "resolve_experiment",
    "sweep",
    "train",
]
