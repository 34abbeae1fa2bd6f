"""The ten slides. Every sentence about a photo is made from that photo's run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tta_core.figures.live import By, Figure, by
from tta_core.figures.theme import percent
from tta_core.learn.pictures import Report, crop_sheets, gains_figure, sentences_figure
from tta_core.methods.built_in import DEFAULT_METHOD, REFERENCE
from tta_core.methods.mean import Mean
from tta_core.methods.roster import NO_METHOD
from tta_core.panels.classes import classes_figure
from tta_core.panels.evidence import contrast_of, evidence_figure
from tta_core.panels.focus import Focus
from tta_core.panels.galleries import crops_figure
from tta_core.panels.headline import Piece, headline, pieces
from tta_core.panels.map import map_figure
from tta_core.panels.photo import plain_figure
from tta_core.panels.plane import plane_figure
from tta_core.panels.story import quoted
from tta_core.panels.tnt.loss import loss_figure
from tta_core.panels.tnt.noise import change_figure
from tta_core.panels.tnt.story import vote_outcome
from tta_core.player.scene import focus_of
from tta_core.run.from_embeddings import playground
from tta_core.run.pipeline import solved
from tta_core.run.record import RIGHT, WRONG, Run
from tta_core.viewpoint import MAP_TAB, NOISE_TAB, PLANE_TAB
from tta_core.words import counted


@dataclass(frozen=True)
class Sources:
    """What the story needs beside the photo that it is told on."""

    stand_in: Run  # for a run that has no photo, or no tuned noise
    crowded: Run  # a photo on which averaging fails
    failure: Run  # and one on which trust does
    report: Report  # an evaluation of ordinary photos
    credits: dict[str, str]  # by the first three's names


@dataclass(frozen=True)
class Slide:
    headline: list[Piece]
    text: str
    figures: list[Figure | By]
    task: str  # the one thing to try, with a slider of `steps` or a switch of `choices`
    steps: int = 0
    choices: Sequence[str] = ()
    frame: dict[str, Any] = field(default_factory=dict)  # where it opens, and is printed
    credit: str = ""


def _led_by(run: Run, name: str, against: str = "") -> Focus:
    recipe = run.recipe.changed({"lead": name, "against": against})
    return focus_of(solved(run, [name], recipe), MAP_TAB)


def _stepped(focus: Focus) -> dict[str, Any]:
    return {"steps": focus.trace.steps, "frame": {"step": focus.trace.steps}}


def slides(run: Run, sources: Sources, credit: str = "") -> list[Slide]:
    if not run.has_photo:
        run, credit = sources.stand_in, sources.credits["stand_in"]
    focus = _led_by(run, DEFAULT_METHOD)
    own = [replace(make(focus), credit=credit) for make in (_clip, _first_answer, _crops, _adapted)]
    has_noise = NOISE_TAB in run.traces and run.traces[NOISE_TAB].finished
    noise = _noise(run, "this photo") if has_noise else _noise(sources.stand_in, "the first example")
    return [
        *own[:3],
        replace(_averaging(focus, _led_by(sources.crowded, Mean.name, NO_METHOD)), credit=sources.credits["crowded"]),
        _hill(focus_of(playground("hill"), PLANE_TAB)),
        _trust(focus_of(playground("crowd"), PLANE_TAB)),
        own[3],
        replace(_failure(_led_by(sources.failure, DEFAULT_METHOD)), credit=sources.credits["failure"]),
        noise,
        _gains(focus, sources.report),
    ]


def _clip(focus: Focus) -> Slide:
    return Slide(
        pieces(focus, "CLIP names a photo by comparing it with sentences."),
        "It turns the photo into a list of numbers, an embedding, and does the same for a sentence about each of "
        f"{len(focus.run.class_names):,} classes. The most similar sentence wins. It needs no training on these "
        "classes, so this is called zero-shot.",
        [plain_figure(focus), sentences_figure(focus)],
        "See how small differences in similarity become large ones in probability.",
        choices=("Similarity", "Probability"),
    )


def _first_answer(focus: Focus) -> Slide:
    run, first = focus.run, focus.run.trace(REFERENCE)
    verdicts = {WRONG: "It gets this one wrong: it says ", RIGHT: "It gets this one right: "}
    looks = f"CLIP gets one look, at the square that the dashes mark, and is {percent(float(first.scores.max()))} sure."
    has_evidence = contrast_of(focus) is not None and not run.embeddings.start
    if has_evidence:
        looks += " The colours show which parts speak for each of two classes."
    return Slide(
        pieces(focus, verdicts.get(run.mark(first.answer), "For this one it says "), first.answer, "."),
        f"{looks} Test-time adaptation tries to do better from this one photo, with no labels and no lasting change "
        "to CLIP.",
        [by("choice", [plain_figure(focus), evidence_figure(focus)])],
        "Switch between the photo and what CLIP took from it.",
        choices=("The photo", "The evidence" if contrast_of(focus) else "Coverage"),
        frame={"choice": 1},
    )


def _crops(focus: Focus) -> Slide:
    sheets, kinds = crop_sheets(focus), len(set(focus.palette.predicted))
    verdict = "and they all agree." if kinds == 1 else f"and they give {kinds} different answers."
    return Slide(
        pieces(focus, f"Show it {len(focus.run.views)} crops, {verdict}"),
        "The first is the original, and the rest are cut at random. Some frame the subject well, and some miss it. "
        "These crops, or views, are all that the methods here have to go on.",
        [by("step", sheets)],
        "Slide through the crops.",
        steps=len(sheets) - 1,
    )


def _averaging(own: Focus, focus: Focus) -> Slide:
    mean = solved(own.run, [Mean.name]).trace(Mean.name).answer
    is_same = own.run.image is focus.run.image
    aside = "" if is_same else f" (On the first photo, the average says {quoted(own.run, mean)}.)"
    return Slide(
        pieces(focus, "Averaging them can fail: here it says ", focus.trace.answer, "."),
        f"This is a {focus.run.recipe.compare.true_class}. On the map each dot is a crop, and alike crops lie close. "
        f"An average counts them all the same, so the many that are misled outvote the few that are right.{aside}",
        [plain_figure(focus), map_figure(replace(focus, callouts=()), with_keys=False)],
        "Move from the original, the star, to the average, the diamond.",
        **_stepped(focus),
    )


def _hill(focus: Focus) -> Slide:
    return Slide(
        pieces(focus, "MeanShift looks for a crowd instead."),
        "Think of each crop as a point, and of the points as making a hill. Start on the star, move to the average "
        "of the points nearby, and repeat. Where it comes to rest is called the mode, and the class there is the "
        "answer.",
        [plane_figure(focus)],
        "Slide to climb the hill.",
        **_stepped(focus),
    )


def _trust(focus: Focus) -> Slide:
    return Slide(
        pieces(focus, "But a crowd can be unsure. MTA learns whom to trust."),
        "MTA, MeanShift for test-time augmentation, gives each point a share of trust, its inlierness, drawn as its "
        "area. A point gains trust by being near the mode, and by being sure of the class that other trusted points "
        "are sure of. Trusted points pull the mode, and the two take turns.",
        [plane_figure(focus)],
        "Slide from the start: the unsure crowd on the left shrinks, and only MeanShift follows it.",
        **_stepped(focus),
    )


def _adapted(focus: Focus) -> Slide:
    shown = "the evidence on the photo" if contrast_of(focus) else "the light on the photo"
    sure = [percent(float(scores.max())) for scores in (focus.run.trace(REFERENCE).scores, focus.trace.scores)]
    return Slide(
        headline(focus),
        f"Now with the real crops. Trust gathers on some of them, and the mode and {shown} follow it. "
        f"CLIP alone gave its answer {sure[0]}; MTA gives its own {sure[1]}.",
        [evidence_figure(focus), map_figure(focus)],
        "Slide from the start, and watch which crops grow.",
        **_stepped(focus),
    )


def _failure(focus: Focus) -> Slide:
    return Slide(
        pieces(focus, "It can also back a mistake: here it says ", focus.trace.answer, "."),
        "This is a pixelated photo of a rocket. MTA rewards crops for being sure and agreeing, and never learns the "
        "truth. When sure crops share a mistake it makes that stronger, here to "
        f"{percent(float(focus.trace.scores.max()))}.",
        [
            by("screen", {"wide": crops_figure(focus), "narrow": crops_figure(focus, with_least=False)}),
            classes_figure(focus),
        ],
        "Slide from the start, and watch the wrong answer grow.",
        **_stepped(focus),
    )


def _noise(run: Run, which: str) -> Slide:
    focus = focus_of(run, NOISE_TAB)
    return Slide(
        pieces(focus, "TNT changes the pixels instead."),
        "TNT, test-time noise tuning, adds one faint noise to every crop. It adjusts the noise to lower a loss, "
        f"which is low when the surest crops are sure and alike, and then lets them vote. On {which}: "
        f"{vote_outcome(focus)}",
        [change_figure(focus), loss_figure(focus)],
        "Slide to see what the noise learns, much amplified.",
        **_stepped(focus),
    )


def _gains(focus: Focus, report: Report) -> Slide:
    row, images = report["results"][DEFAULT_METHOD], counted(report["images"], "ImageNet photo")
    return Slide(
        pieces(focus, f"On ordinary photos, MTA gains about {row['gain']:.0f} points."),
        f"The examples were picked to make a point. On {images} that were not, CLIP alone is right on "
        f"{report['results'][REFERENCE]['top1']:.1f}% and MTA on {row['top1']:.1f}%: it fixes {row['fixed']} and "
        f"breaks {row['broke']}. Simpler rules do about as well, and a sample this small cannot rank them.",
        [gains_figure(report)],
        "Compare the net gain with what each method fixes and breaks.",
        choices=("Gain", "Fixed and broken"),
    )
