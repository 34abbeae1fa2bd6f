import collections
import json
import os
import zipfile
from dataclasses import replace
from io import BytesIO

import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.conftest import CLASSES, INPUTS, REFUSALS, write_model
from tta_core import TTAError, explore, load_model, plot
from tta_core.cli import main
from tta_core.inputs import prompt_file
from tta_core.inputs.prompt_file import Prompt, decode_prompt, load_prompt, pack_prompt
from tta_core.run.file import pack_run, unpack_run


def pickled(value):
    packed = BytesIO()
    torch.save(value, packed)
    return packed.getvalue()


def checkpoint(context, tokens=None):
    """Laid out as CoOp's trainer saves one: its warm-up scheduler holds the real one, which holds the optimiser."""
    parameter = torch.nn.Parameter(context.float())
    optimiser = torch.optim.SGD([parameter], lr=0.002, momentum=0.9)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 50)
    parameter.grad = torch.zeros_like(parameter)
    optimiser.step()
    tokens = torch.zeros(3, 77, 32) if tokens is None else tokens
    state = collections.OrderedDict(ctx=context, token_prefix=tokens[:, :1], token_suffix=tokens[:, 1 + len(context) :])
    return pickled(
        {"state_dict": state, "epoch": 50, "optimizer": optimiser.state_dict(), "scheduler": {"successor": scheduler}}
    )


CONTEXT = torch.randn(16, 32, generator=torch.Generator().manual_seed(0)).half()
CHECKPOINT = checkpoint(CONTEXT)


def test_a_coop_checkpoint_opens():
    assert torch.equal(decode_prompt(CHECKPOINT, "model.pth.tar-50").context, CONTEXT.float())


def test_pickled_code_is_named_and_never_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(TTAError, match=r"holds other objects.*mkdir"):
        decode_prompt(pickled({"state_dict": {"ctx": CONTEXT}, "extra": MakesAFolder()}), "prompt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CHECKPOINT[:-200], "damaged"),
        (b"hello", "damaged, or is not a prompt"),
        (pickled({"weights": CONTEXT}), "no context vectors"),
        (pickled({"ctx": torch.zeros(10, 4, 32)}), "10 × 4 × 32.*shared by all classes"),
        (pickled({"ctx": torch.zeros(1).expand(10**6, 10**6)}), "up to 32 vectors"),
        (pack_prompt(Prompt(CONTEXT / 0)), "NaN or infinity"),
        ((INPUTS / "prompts/conditional.pth.tar-10").read_bytes(), REFUSALS["prompts/conditional.pth.tar-10"]),
        (pickled({"ctx": CONTEXT, "proj.weight": CONTEXT}), r"more than CoOp's vectors \(proj.weight\)"),
    ],
    ids=range(8),
)
def test_a_bad_prompt_file_is_refused_with_the_reason(content, message):
    with pytest.raises(TTAError, match=message):
        decode_prompt(content, "prompt")


def test_a_prompt_file_that_unpacks_too_large_is_refused(monkeypatch):
    monkeypatch.setattr(prompt_file, "MAX_PROMPT_BYTES", 10**6)
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("archive/data.pkl", bytes(2 * 10**6))
    with pytest.raises(TTAError, match="larger than the limit"):
        decode_prompt(packed.getvalue(), "prompt")


@pytest.mark.filterwarnings("ignore")
@given(st.integers(0, 1500), st.binary(min_size=1, max_size=1))
def test_a_damaged_checkpoint_gives_only_clear_errors(place, byte):
    try:
        outcome = decode_prompt(CHECKPOINT[:place] + byte + CHECKPOINT[place + 1 :], "prompt").context.ndim
    except TTAError as error:
        outcome = str(error).split()[0]
    assert outcome in (2, "prompt")


def test_a_prompt_of_the_wrong_width_is_refused(tiny, photo, tmp_path):
    (tmp_path / "prompt").write_bytes(safetensors.torch.save({"ctx": torch.zeros(4, 512)}))
    with pytest.raises(TTAError, match="512 wide, but this model's are 32"):
        explore(photo, classes=CLASSES, model=tiny, coop=tmp_path / "prompt")


def test_a_checkpoint_fits_only_the_model_whose_start_token_it_holds(tiny, photo, tmp_path):
    (tmp_path / "prompt").write_bytes(checkpoint(CONTEXT, tiny.start_token.expand(3, 77, 32).half().clone()))
    options = {"classes": CLASSES, "coop": tmp_path / "prompt", "views": 8}
    assert explore(photo, model=tiny, **options).recipe.coop
    with pytest.raises(TTAError, match="trained on another model"):
        explore(photo, model=write_model(tmp_path / "other", seed=1), **options)


@pytest.mark.real
def test_an_imagenet_checkpoint_for_vit_b_32_opens_and_is_refused_on_vit_b_16(real, tmp_path):
    tokens = load_model("ViT-B-32").start_token.expand(1000, 77, 512).clone()
    (tmp_path / "prompt").write_bytes(checkpoint(torch.zeros(4, 512), tokens))
    assert (tmp_path / "prompt").stat().st_size > 150e6
    load_model("ViT-B-32").check_prompt(prompt := load_prompt(tmp_path / "prompt"))
    with pytest.raises(TTAError, match="does not fit ViT-B-16"):
        real.check_prompt(prompt)


def test_a_format_1_prompt_file_still_works(tiny, photo, tmp_path):
    (tmp_path / "prompt").write_bytes(stored := safetensors.torch.save({"ctx": CONTEXT.float()}))
    assert explore(photo, classes=CLASSES, model=tiny, views=8, coop=tmp_path / "prompt").recipe.coop.content == stored


def test_doubled_braces_are_refused_but_a_run_stored_with_them_opens(run, tiny, photo):
    with pytest.raises(TTAError, match=r"Write \{\} alone"):
        explore(photo, classes=CLASSES, model=tiny, template="a {{}}.")
    stored = pack_run(replace(run, recipe=run.recipe.changed({"template": "a {{}}."})))
    assert unpack_run(stored, "run").top("mta") == run.top("mta")


def test_tuning_needs_words_before_the_name(tiny, photo):
    with pytest.raises(TTAError, match="no words before"):
        explore(photo, methods=["tpt"], classes=CLASSES, model=tiny, template="{}, a photo")


@pytest.mark.parametrize("kind", ["coop", "ensemble", "views"])
def test_everything_chosen_is_saved_in_the_run(tiny, photo, tmp_path, kind):
    (tmp_path / "model.pth.tar-50").write_bytes(CHECKPOINT)
    options = {
        "coop": {"coop": tmp_path / "model.pth.tar-50"},
        "ensemble": {"ensemble": True},
        "views": {
            "augmix": True,
            "flip": False,
            "smallest_crop": 0.5,
            "extra_images": [photo.rotate(90), photo.convert("L")],
        },
    }[kind]
    methods = ["mta", "mean", "zero", "threshold", "tnt", "tpt"]
    run = explore(
        photo, methods=methods, classes=CLASSES, model=tiny, views=8, seeds=2, true_class="Coffee cup", **options
    )
    loaded = unpack_run(pack_run(run), "run")
    assert (loaded.recipe, loaded.summary()) == (run.recipe, run.summary())
    pictures = torch.stack(
        [torch.tensor(list(loaded.picture(view).tobytes()), dtype=torch.uint8) for view in range(len(run.views))]
    )
    torch.testing.assert_close(
        tiny.encode_images(pictures.view(-1, 32, 32, 3).permute(0, 3, 1, 2)), run.embeddings.views
    )
    for panel in ("compare", "mta-overview", "tnt-overview", *["template-votes"] * (kind == "ensemble")):
        assert plot(loaded, panel).data


def test_repeats_are_the_runs_of_the_later_seeds(tiny, photo):
    options = {"methods": ["mta", "tpt"], "classes": CLASSES, "model": tiny, "views": 8}
    repeated = explore(photo, seed=5, seeds=3, **options)
    alone = [explore(photo, seed=seed, **options) for seed in (5, 6, 7)]
    assert torch.equal(repeated.repeats[1].view_embeddings, alone[2].embeddings.views)
    for method in repeated.traces:
        assert repeated.answers_over_seeds(method) == [run.trace(method).answer for run in alone]


def test_the_true_class_is_ranked_or_its_likely_spelling_offered(tiny, photo):
    run = explore(photo, classes=CLASSES, model=tiny, views=8, true_class="rocket")
    assert run.top("mta", 8)[run.standing("mta").true_class_rank - 1]["name"] == "rocket"
    with pytest.raises(TTAError, match="Did you mean “rocket”"):
        explore(photo, classes=CLASSES, model=tiny, true_class="rockit")


def test_a_trained_prompt_lowers_the_loss_on_held_out_photos(tiny_name, tmp_path, capsys):
    for name, colour in {"fire": (220, 30, 30), "sea": (30, 30, 220), "grass": (30, 200, 30)}.items():
        (tmp_path / "photos" / name).mkdir(parents=True)
        for shade in range(5):
            Image.new("RGB", (40, 40), tuple(level + 6 * shade for level in colour)).save(
                tmp_path / "photos" / name / f"{shade}.png"
            )
    flags = ["-o", tmp_path / "prompt", "--model", tiny_name, "--shots", 4, "--vectors", 16, "--epochs", 60, "--json"]
    assert main(list(map(str, ["train-prompt", tmp_path / "photos", *flags]))) == 0
    held_out = json.loads(capsys.readouterr().out)["held_out"]
    assert held_out["images"] == 3
    assert held_out["learnt"]["loss"] < held_out["template"]["loss"] / 2
    assert load_prompt(tmp_path / "prompt").context.shape == (16, 32)
    with pytest.raises(TTAError, match=f"trained on {tiny_name}"):
        load_model(write_model(tmp_path / "other", seed=1)).check_prompt(load_prompt(tmp_path / "prompt"))
