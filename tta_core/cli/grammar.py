"""The command line's grammar. With no command, `tta-explorer` serves the page."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tta_core.cli import classifying, commands, figures, publishing
from tta_core.cli.flags import add_groups, add_methods, add_specs
from tta_core.cli.methods import FORMS, method_from
from tta_core.evaluation.training import TrainingSettings
from tta_core.methods.base import Method
from tta_core.methods.built_in import BUILT_IN, DEFAULT_METHOD, STREAMS
from tta_core.model.device import PRECISIONS
from tta_core.model.loading import DEFAULT_MODEL, OPENAI_MODELS
from tta_core.run.file import SUFFIX
from tta_core.run.recipe import Recipe


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    """A user's method brings flags of its own, so the methods are read first."""
    first = argparse.ArgumentParser(prog="tta-explorer", add_help=False)
    first.add_argument("--method", "--against", action="append", default=[])
    methods = map(method_from, first.parse_known_args(arguments)[0].method)
    own = [each for each in methods if not isinstance(each, str) and each.name not in BUILT_IN and not _is_ours(each)]
    return grammar(Recipe().asking(own, {})[0]).parse_args(arguments)


def _is_ours(method: Method) -> bool:
    return type(method) is type(STREAMS.get(method.name))


def grammar(offered: Recipe) -> argparse.ArgumentParser:
    app = argparse.ArgumentParser(prog="tta-explorer", description="Watch CLIP adapt to a photo at test time.")
    app.add_argument("--host", help="the address to listen on (default: 127.0.0.1)")
    app.add_argument("--port", type=int, help="(default: the first free port from 7860)")
    app.add_argument("--root-path", metavar="PATH", help="where a proxy serves the app, such as /user/me/proxy/7860")
    app.add_argument("--results", metavar="DIR", help="show an evaluation's table and galleries")
    app.add_argument("--method", action="append", default=[], metavar="METHOD", help=f"offer it on the page: {FORMS}")
    add_methods(app, [method for method in offered.methods.owners if method.name not in BUILT_IN])
    app.set_defaults(command=commands.serve, offered=offered)
    subparsers = app.add_subparsers(title="commands", description="With no command, it serves the page.")

    def command(name: str, act: Callable[[argparse.Namespace], None], help: str) -> argparse.ArgumentParser:
        parser = subparsers.add_parser(name, help=help, description=help)
        parser.set_defaults(command=act)
        return parser

    run = command("run", classifying.run, "classify one photo, or many")
    run.add_argument("images", nargs="+", metavar="IMAGE", help="a photo, or an .npz of your own embeddings")
    run.add_argument(
        "--extra", nargs="+", action="extend", default=[], metavar="IMAGE", help="further images, as views"
    )
    saving = f"write the run to this file, such as photo{SUFFIX}, or each photo's run into this folder"
    run.add_argument("--save", type=Path, metavar="RUN|DIR", help=saving)

    figure = command("figure", figures.figure, "export a figure or its numbers from saved runs or an evaluation")
    figures.add_arguments(figure, offered)

    evaluate = command("evaluate", commands.evaluate, "measure methods on labelled images")
    sources = "a folder for each class, a label file, Parquet or embeddings (default: what --out has stored)"
    evaluate.add_argument("folder", nargs="?", metavar="FOLDER", help=sources)
    evaluate.add_argument("--out", required=True, metavar="DIR", help="name it again to resume, or to add rows")
    curve = "a curve over a setting, such as views=1,8,64; repeat for several"
    evaluate.add_argument("--vary", action="append", default=[], metavar="SETTING=A,B,…", help=curve)
    evaluate.add_argument(
        "--no-keep-embeddings", action="store_false", dest="keep_embeddings", help="store no embeddings in --out"
    )
    evaluate.add_argument("--limit", type=int, metavar="N", help="take a seeded sample of this many images")
    streams = offered.methods.joined(STREAMS.values())
    evaluate.set_defaults(offered=replace(offered, methods=streams))

    table = command("table", commands.table, "one evaluation's table, or several with a column for each")
    table.add_argument("results", nargs="+", metavar="[NAME=]RESULTS", help="an evaluation's folder")
    formats = "ends in .tex, .csv or .txt; repeat for several"
    table.add_argument("-o", "--output", action="append", default=[], type=Path, metavar="OUT", help=formats)
    for each in (evaluate, figure, table):
        each.add_argument("--baseline", metavar="ROW", help="the row that gains are over (default: zero-shot)")

    train = command("train-prompt", commands.train_prompt, "learn a CoOp prompt from a labelled folder")
    train.add_argument("-o", "--output", required=True, type=Path, metavar="PROMPT", help="such as prompt.safetensors")
    add_specs(train, TrainingSettings.specs())

    publishing.add_commands(command)

    train.add_argument("folder", metavar="FOLDER", help="a folder for each class, or a file of paths and labels")
    for each, default in ((run, "imagenet"), (evaluate, "those present"), (train, "those present")):
        each.add_argument("--classes", metavar="imagenet|FILE", help=f"text, CSV, JSON or YAML (default: {default})")
    for each, names, roster in ((run, [*BUILT_IN], offered.methods), (evaluate, [*BUILT_IN, *STREAMS], streams)):
        methods = f"{FORMS}. Repeat for several. The names are {', '.join(names)} (default: {DEFAULT_METHOD})"
        each.add_argument("--method", action="append", default=argparse.SUPPRESS, metavar="METHOD", help=methods)
        each.add_argument("--coop", metavar="PROMPT", help="a CoOp prompt file or checkpoint")
        add_groups(
            each, ("views", "prompt", "compare", "edits", "map") if each is run else ("views", "prompt", "compare")
        )
        add_methods(each, roster.owners)
    for each in (run, evaluate, train):
        each.add_argument("--json", action="store_true", help="print only JSON")
    for each in (app, run, evaluate, train):
        models = f"{', '.join(OPENAI_MODELS)} or ARCH:PRETRAINED (default: {DEFAULT_MODEL})"
        each.add_argument("--model", default=argparse.SUPPRESS, metavar="NAME", help=models)
        precisions = "auto uses 16 bits where the device is fast at them, or else int8 where that is faithful"
        each.add_argument("--precision", default=argparse.SUPPRESS, choices=PRECISIONS, help=precisions)
        devices = "cpu, mps, cuda or cuda:N (default: auto, a GPU that works, or else the CPU)"
        each.add_argument("--device", default=argparse.SUPPRESS, metavar="NAME", help=devices)
    return app
