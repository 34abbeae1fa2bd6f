"""What is said of a result is true of it."""

import math
import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from tests.conftest import CLASSES, PHOTOS
from tta_core import explore, save_figure
from tta_core.cli import main
from tta_core.figures.live import resolve
from tta_core.inputs.prompt_file import Prompt, pack_prompt
from tta_core.player.scene import focus_of, scene
from tta_core.run.pipeline import solved
from tta_core.ui.examples import EXAMPLES

RUN = EXAMPLES["astronaut"].run


def story_of(run, tab="mta"):
    return scene(focus_of(run, tab), tab, [])["story"]


def under(**settings):
    return solved(RUN, ["mta", "zero"], RUN.recipe.changed(settings))


def test_a_soft_vote_is_no_tie_between_the_first_classes():
    run = under(tnt_temperature=0.9)
    outcome = story_of(run, "tnt")["tnt_outcome"]
    assert run.top("tnt")[0]["name"] in outcome
    assert "tench" not in outcome


def test_three_votes_against_three_without_the_noise_are_a_tie():
    assert RUN.trace("tnt").control_votes.max() == pytest.approx(0.51, abs=0.005)
    assert story_of(RUN, "tnt")["tnt_outcome"] == (
        "TNT says “football helmet”. With no noise, the vote is a tie between “crash helmet” and “football helmet”."
    )


@pytest.mark.parametrize(
    ("ballots", "sentence"),
    [
        ([0, 0, 0, 1, 1, 1], "TNT's vote is a tie between “(tench|goldfish)” and “(tench|goldfish)”."),
        ([0, 1, 100, 200, 300, 400], "TNT's vote is a tie between “[^”]+”, “[^”]+” and 4 others."),
        ([657, 657, 657, 744, 744, 744], "TNT says “missile”.*"),
        ([0, 0, 0, 0, 1, 1], "TNT says “tench”.*"),
    ],
)
def test_ties_are_called_ties(ballots, sentence):
    trace = replace(
        RUN.trace("tnt"), final_embeddings=torch.cat([RUN.embeddings.classes[ballots], torch.zeros(58, 512)])
    )
    assert re.fullmatch(sentence, story_of(replace(RUN, traces={**RUN.traces, "tnt": trace}), "tnt")["tnt_outcome"])


def test_a_class_with_no_votes_has_no_rank():
    unvoted = under(true_class=next(each["name"] for each in RUN.top("zero-shot") if each["name"] == "website"))
    assert [unvoted.standing(name).true_class_rank for name in ("zero", "tnt")] == [None, None]
    assert unvoted.standing("zero-shot").true_class_rank <= 5
    assert under(true_class="space shuttle").standing("zero").true_class_rank <= 2


@pytest.mark.parametrize(("affinity", "evenness"), [(16, 0.01), (4, 0.2), (0, 0.01), (0.25, 100)])
def test_the_printed_equation_works_on_a_calculator(affinity, evenness):
    run = under(mta_lambda_affinity=affinity, mta_lambda_entropy=evenness)
    story = {
        key: value
        for key, value in story_of(run).items()
        if key not in ("map_note", "map_gloss", "photo_note", "views")
    }
    for step in (run.trace("mta").phases == 1).nonzero().flatten().tolist():
        told = resolve(story, {"step": step, "view": int(run.trace("mta").inlierness[step].argmax())})
        kernel, agreement = (round(told[key], told["support_decimals"]) for key in ("kernel", "agreement"))
        exponent = (kernel + float(told["lambda"]) * agreement) / float(told["lambda_y"]) - told["log_normaliser"]
        assert math.exp(exponent) == pytest.approx(told["y"], rel=6e-3)


def test_a_result_says_what_made_it(tiny, tiny_name, photo, tmp_path, capsys):
    (tmp_path / "prompt").write_bytes(pack_prompt(Prompt(torch.full((4, 32), 0.01))))
    run = explore(photo, classes=CLASSES, model=tiny, views=8, coop=tmp_path / "prompt", extra_images=[photo])
    assert story_of(run)["inputs_note"] == "Made with a trained prompt of 4 vectors and 1 extra image."
    assert story_of(RUN)["inputs_note"] == ""
    (tmp_path / "classes").write_text("cat, dog")
    flags = [
        "--model",
        tiny_name,
        "--classes",
        tmp_path / "classes",
        "--ensemble",
        "--extra",
        *[PHOTOS / "coffee.png"] * 2,
    ]
    assert main(list(map(str, ["run", PHOTOS / "coffee.png", *flags]))) == 0
    assert capsys.readouterr().out.splitlines()[0].endswith("with the 80 templates and 2 extra images")


def test_the_standalone_page_compares_at_the_papers_settings(tmp_path):
    pages = []
    for run in (RUN, under(mta_lambda_affinity=0, mta_lambda_entropy=100)):
        save_figure(run, tmp_path / "run.html", step=3)
        pages.append((tmp_path / "run.html").read_text("utf-8"))
    compared = [page.partition('"compare":{')[2].partition('"box":{')[0] for page in pages]
    answer = f"space shuttle {RUN.top('mta')[0]['score']:.0%}"
    assert [(answer in each, "10 steps" in each) for each in compared] == [(True, False)] * 2
    assert "step 50" not in pages[0].partition("This run")[2].partition("</section>")[0]


def test_umaps_warm_up_has_the_usual_priority_and_ends_with_its_parent(tmp_path):
    code = "import time, tta_core.projection as p; p.warm_up_umap(); time.sleep(60)"

    def stat(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        except OSError:
            return ["Z", ""]

    with subprocess.Popen([sys.executable, "-c", code], env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) as parent:
        while not (
            children := [each.name for each in Path("/proc").glob("[0-9]*") if stat(each.name)[1] == str(parent.pid)]
        ):
            time.sleep(0.05)
        time.sleep(1.5)
        niceness = stat(children[0])[16]
        parent.kill()
    deadline = time.monotonic() + 10
    while stat(children[0])[0] != "Z" and time.monotonic() < deadline:
        time.sleep(0.05)
    assert (int(niceness), stat(children[0])[0]) == (os.nice(0), "Z")
