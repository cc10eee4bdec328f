"""EHP-SN's framework: substrate, corpus, run, evaluation, analysis, figure, report.

It knows no science. Importing it loads neither PyTorch nor Matplotlib.
"""

from ehp_sn.analysing import analyze, plan_analysis
from ehp_sn.artifacts import Artifact
from ehp_sn.building import build_corpus, build_substrate, plan_corpus, plan_substrate
from ehp_sn.errors import EhpError
from ehp_sn.evaluating import evaluate, plan_evaluation
from ehp_sn.experiments import resolve_experiment
from ehp_sn.figures.pipeline import prepare_figure, render_figure, render_figure_projection
from ehp_sn.inspecting import draw, inspect
from ehp_sn.planning import Plan
from ehp_sn.records import Records
from ehp_sn.reporting import build_report, export_report, plan_report
from ehp_sn.reproducing import compare, reproduce
from ehp_sn.seeds import reproduce_seeds
from ehp_sn.training import train
from ehp_sn.training_plans import plan_training
from ehp_sn.workspace import Workspace

__version__ = "0.2.0"
__all__ = [
    "Artifact",
    "EhpError",
    "Plan",
    "Records",
    "Workspace",
    "analyze",
    "build_corpus",
    "build_report",
    "build_substrate",
    "compare",
    "draw",
    "evaluate",
    "export_report",
    "inspect",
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
    "train",
]
