"""TTA Explorer: watch CLIP adapt to a photo at test time."""

from importlib import import_module
from typing import TYPE_CHECKING

from tta_core.notebook import ShownInNotebook

if TYPE_CHECKING:
    from tta_core.errors import TTAError as TTAError
    from tta_core.evaluation.chart_files import save_results_figure as save_results_figure
    from tta_core.evaluation.datasets_table import save_table as save_table
    from tta_core.evaluation.evaluate import evaluate as evaluate
    from tta_core.evaluation.training import train_prompt as train_prompt
    from tta_core.export import plot as plot
    from tta_core.export import save_figure as save_figure
    from tta_core.inputs.images import load_image as load_image
    from tta_core.methods.base import Method as Method
    from tta_core.methods.base import Step as Step
    from tta_core.methods.base import StreamStep as StreamStep
    from tta_core.methods.meanshift import MeanShift as MeanShift
    from tta_core.methods.meanshift import solve_meanshift as solve_meanshift
    from tta_core.methods.mta import MTA as MTA
    from tta_core.methods.mta import solve_mta as solve_mta
    from tta_core.methods.mta_settings import MTASettings as MTASettings
    from tta_core.methods.tda import TDA as TDA
    from tta_core.methods.tda import solve_tda as solve_tda
    from tta_core.methods.threshold import Threshold as Threshold
    from tta_core.methods.tnt import TNT as TNT
    from tta_core.methods.tnt_settings import TNTSettings as TNTSettings
    from tta_core.methods.vpt import VPT as VPT
    from tta_core.model.loading import load_model as load_model
    from tta_core.projection import MapSettings as MapSettings
    from tta_core.run.file import load_run as load_run
    from tta_core.run.file import save_run as save_run
    from tta_core.run.from_embeddings import explore_embeddings as explore_embeddings
    from tta_core.run.from_embeddings import playground as playground
    from tta_core.run.pipeline import explore as explore
    from tta_core.run.record import Run as Run
    from tta_core.settings import setting as setting
    from tta_core.ui.in_notebook import launch as launch

_HOMES = {
    "MTA": "methods.mta",
    "MTASettings": "methods.mta_settings",
    "MapSettings": "projection",
    "MeanShift": "methods.meanshift",
    "Method": "methods.base",
    "Run": "run.record",
    "Step": "methods.base",
    "StreamStep": "methods.base",
    "TDA": "methods.tda",
    "TNT": "methods.tnt",
    "TNTSettings": "methods.tnt_settings",
    "TTAError": "errors",
    "Threshold": "methods.threshold",
    "VPT": "methods.vpt",
    "evaluate": "evaluation.evaluate",
    "explore": "run.pipeline",
    "explore_embeddings": "run.from_embeddings",
    "launch": "ui.in_notebook",
    "load_image": "inputs.images",
    "load_model": "model.loading",
    "load_run": "run.file",
    "playground": "run.from_embeddings",
    "plot": "export",
    "save_figure": "export",
    "save_results_figure": "evaluation.chart_files",
    "save_run": "run.file",
    "save_table": "evaluation.datasets_table",
    "setting": "settings",
    "solve_meanshift": "methods.meanshift",
    "solve_mta": "methods.mta",
    "solve_tda": "methods.tda",
    "train_prompt": "evaluation.training",
}
__all__ = list(_HOMES)
ShownInNotebook.draw = lambda run: import_module("tta_core.export.notebook_frame").notebook_frame(run)


def __getattr__(name: str) -> object:
    """Import on first use, so that a program pays only for the parts it calls."""
    if name not in _HOMES:
        raise AttributeError(f"module 'tta_core' has no attribute {name!r}")
    return getattr(import_module(f"tta_core.{_HOMES[name]}"), name)
