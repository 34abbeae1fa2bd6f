"""The commands that make something for other people to open: a site, slides or a Space."""

import argparse
from collections.abc import Callable
from pathlib import Path

from tta_core.cli.commands import check_destination, progress_bar
from tta_core.errors import InputError
from tta_core.run.file import load_run
from tta_core.storage import write_for_user
from tta_core.ui import deploy

Command = Callable[[str, Callable[[argparse.Namespace], None], str], argparse.ArgumentParser]


def add_commands(command: Command) -> None:
    site = command("site", _site, "write the story and some runs as a site that needs no server")
    site.add_argument("folder", metavar="DIR")

    story = command("story", _story, "write the story as 16:9 slides")
    story.add_argument("run", nargs="?", metavar="RUN", help="tell it on this saved run (default: the first example)")
    story.add_argument("-o", "--output", required=True, type=Path, metavar="OUT.pdf")

    space = command("deploy", _deploy, "upload this checkout as a Hugging Face Space")
    space.add_argument("space", metavar="USER/NAME")
    kind = space.add_mutually_exclusive_group()
    kind.add_argument("--hardware", choices=deploy.HARDWARE, default="zerogpu", help="(default: zerogpu)")
    kind.add_argument("--static", nargs="*", metavar="RUN", help="upload the site that needs no server instead")
    space.add_argument("--private", action="store_true")
    site.add_argument("runs", nargs="*", metavar="RUN", help="saved runs (default: the examples)")


def _site(options: argparse.Namespace) -> None:
    from tta_core.ui.site import write_site

    with progress_bar("") as report:
        write_site(options.folder, options.runs, report)
    print(Path(options.folder, "index.html"))


def _story(options: argparse.Namespace) -> None:
    from tta_core.learn.deck import deck
    from tta_core.ui.examples import EXAMPLES, story

    if options.output.suffix.lower() != ".pdf":
        raise InputError("The slides are a PDF. End the name in .pdf.")
    check_destination(options.output, [options.run])
    first = next(iter(EXAMPLES.values()))
    write_for_user(
        options.output, deck(story(load_run(options.run)) if options.run else story(first.run, first.credit))
    )


def _deploy(options: argparse.Namespace) -> None:
    if options.static is None:
        print(deploy.deploy(options.space, options.hardware, private=options.private))
    else:
        print(deploy.deploy_static(options.space, options.static, private=options.private))
