"""The one sentence that says what happened to the photo. It comes in pieces, so that a class has its colour."""

from tta_core.inputs.classes import IMAGENET
from tta_core.methods.built_in import REFERENCE
from tta_core.panels.focus import Focus
from tta_core.words import counted

MAX_NAME = 60
Piece = dict[str, str]  # text, and for a class its colour and any mark


def class_piece(focus: Focus, index: int) -> Piece:
    run, name = focus.run, focus.run.class_names[index].replace("_", " ")
    if run.recipe.classes == IMAGENET:  # its names explain themselves, as in "ram (adult male sheep)"
        name = name.partition(" (")[0]
    piece = {"text": name if len(name) <= MAX_NAME else name[:MAX_NAME].rstrip() + "…", "colour": focus.palette(index)}
    return piece | {"mark": run.mark(index)} if run.has_true_class else piece


def pieces(focus: Focus, *parts: str | int) -> list[Piece]:
    """A number is a class."""
    return [{"text": part} if isinstance(part, str) else class_piece(focus, part) for part in parts]


def headline(focus: Focus) -> list[Piece]:
    run, before, after = focus.run, focus.run.trace(REFERENCE).answer, focus.trace.answer
    says = "still says" if run.class_names[before] == run.class_names[after] else "says"
    if run.is_plane:
        other = (f", and {focus.other.label} ", focus.other.trace.answer) if focus.other else ()
        return pieces(focus, "The start lies in ", before, f". {focus.label} reaches ", after, *other, ".")
    views = counted(len(run.embeddings.kept), "crop" if run.has_photo else "view")
    return pieces(focus, "CLIP says ", before, f". After comparing {views}, {focus.label} {says} ", after, ".")
