import random
from dataclasses import replace

import numpy as np
import open_clip
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import ks_2samp, kstest
from torchvision import transforms

from tta_core.augmix import OPERATIONS
from tta_core.corruptions import CORRUPTIONS, corrupt
from tta_core.preprocessing import Preprocessing
from tta_core.run.attachments import extra_views
from tta_core.run.crops import Crops
from tta_core.run.recipe import Recipe
from tta_core.views import ViewSettings, draw_views, random_crops, render_view, stack_pixels

sizes = st.tuples(st.integers(1, 3000), st.integers(1, 3000))


@given(sizes, st.integers(0, 2**32 - 1), st.booleans())
def test_boxes_lie_inside_the_photo_and_depend_only_on_the_seed(size, seed, mixed):
    before = random.getstate()
    views = draw_views(size, ViewSettings(seed=seed, augmix=mixed))
    assert all(view.fits(size) for view in views)
    assert [view.kind for view in views] == ["original"] + ["crop"] * 63
    assert views[:32] == draw_views(size, ViewSettings(seed=seed, augmix=mixed, views=32))
    assert random.getstate() == before


@pytest.mark.parametrize("size", [(640, 427), (2000, 200)])
def test_crops_are_distributed_as_torchvisions(size):
    torch.manual_seed(0)
    blank = Image.new("RGB", size)
    theirs = np.array([transforms.RandomResizedCrop.get_params(blank, (0.08, 1), (3 / 4, 4 / 3)) for _ in range(2000)])
    settings = [ViewSettings(views=501, seed=seed) for seed in range(4)]
    views = [view for each in settings for view in random_crops(size, each, place=lambda spare: spare // 2)]
    ours = np.array([(view.top, view.left, view.height, view.width) for view in views])
    assert ks_2samp(ours, theirs).pvalue.min() > 0.001
    assert np.mean([view.flip for view in views]) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("size", [(3000, 300), (300, 3000)])
def test_a_panoramas_fallback_crops_are_spread_along_it_and_no_other_crop_moves(size):
    centred, spread = random_crops(size, ViewSettings(), lambda spare: spare // 2), draw_views(size, ViewSettings())[1:]
    fell_back = [max(view.left, view.top) == 1300 for view in centred]
    assert [ours != theirs for ours, theirs in zip(spread, centred, strict=True)] == fell_back
    starts = [max(view.left, view.top) for view, fell in zip(spread, fell_back, strict=True) if fell]
    assert len(starts) > 40
    assert np.histogram(starts, 4, (0, 2600))[0].min() >= 6


@pytest.mark.parametrize("interpolation", ["bicubic", "bilinear"])
@pytest.mark.parametrize("resize_mode", ["shortest", "squash", "longest"])
@pytest.mark.parametrize("size", [(451, 300), (311, 475), (224, 224), (97, 1003), (1, 1), (3000, 20)])
def test_the_original_is_open_clips_own_preprocessing(photo, size, resize_mode, interpolation):
    image, ways = photo.resize(size), {"resize_mode": resize_mode, "interpolation": interpolation, "fill_color": 90}
    expected = open_clip.image_transform(224, False, mean=(0,) * 3, std=(1 / 255,) * 3, **ways)(image)
    original = draw_views(size, ViewSettings(), preprocessing=Preprocessing(**ways))[0]
    levels = (stack_pixels([render_view(image, original, 224)])[0] - expected).abs().round()
    assert levels.max() <= (1 if size == (3000, 20) else 0)
    assert ((original.width, original.height) == size) == (resize_mode != "shortest" or size[0] == size[1])


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_a_corruption_is_seeded_and_grows_with_severity(photo, name):
    errors = [
        np.abs(np.asarray(corrupt(photo, name, severity, 0), int) - np.asarray(photo)).mean()
        for severity in range(1, 6)
    ]
    assert 0 < errors[0] < errors[2] < errors[4]
    assert corrupt(photo, name, 3, 7).tobytes() == corrupt(photo, name, 3, 7).tobytes()
    assert corrupt(Image.new("RGB", (1, 1)), name, 5, 0).size == (1, 1)


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_a_corruption_does_the_same_to_a_large_copy(photo, name):
    small = photo.resize((336, 224))

    def damage(image):
        seen = (
            np.asarray(each.resize(small.size, Image.Resampling.BOX), int)
            for each in (image, corrupt(image, name, 4, 0))
        )
        return np.abs(np.subtract(*seen)).mean()

    assert damage(small.resize((1344, 896))) == pytest.approx(damage(small), rel=0.25)


def test_corruptions_have_imagenet_c_strengths():
    grey = Image.new("RGB", (224, 224), (128, 128, 128))
    assert np.asarray(corrupt(grey, "noise", 2, 0)).std() / 255 == pytest.approx(0.12, abs=0.003)
    grey.paste((228, 228, 228), (0, 0, 112, 224))
    assert np.ptp(np.asarray(corrupt(grey, "contrast", 3, 0))) == 20
    assert len(np.unique(np.asarray(corrupt(grey, "defocus", 1, 0))[0])) == 2 * 3 + 2


def test_crop_scale_and_flip_can_be_set():
    views = draw_views((640, 480), ViewSettings(smallest_crop=0.5, flip=False))
    assert min(view.width * view.height for view in views) > 0.49 * 640 * 480
    assert not any(view.flip for view in views)


def test_augmix_is_seeded_spares_the_original_and_leaves_the_global_generator_alone(photo):
    plain, mixed = (draw_views(photo.size, ViewSettings(views=8, augmix=augmix)) for augmix in (False, True))
    before = torch.get_rng_state()
    first, again, unmixed = (
        [render_view(photo, view, 64).tobytes() for view in views] for views in (mixed, mixed, plain)
    )
    assert first == again
    assert [ours == theirs for ours, theirs in zip(first, unmixed, strict=True)] == [True] + [False] * 7
    assert torch.equal(before, torch.get_rng_state())


def test_augmix_moves_pixels_as_far_as_tpts():
    dot = Image.new("RGB", (224, 224))
    dot.paste("white", (199, 199, 202, 202))

    def moved(name, u):
        weights = np.asarray(OPERATIONS[name](dot, u))[..., 0]
        return [np.average(axis, weights=weights) - 200 for axis in np.indices(weights.shape)[::-1]]

    assert moved("shift x", 0.1) == pytest.approx([-7, 0])
    assert moved("shift y", -0.05) == pytest.approx([0, 3])
    assert moved("shear x", 0.1) == pytest.approx([-6, 0], abs=0.1)
    assert moved("shear y", -0.1) == pytest.approx([0, 6], abs=0.1)
    assert np.hypot(*moved("rotate", 0.09)) == pytest.approx(88.5 * 2**0.5 * np.radians(2), abs=0.1)
    ramp = Image.linear_gradient("L")
    assert np.asarray(OPERATIONS["solarise"](ramp, -0.1)).max() == 256 - 25 - 1
    assert len(np.unique(OPERATIONS["posterise"](ramp, 0.1))) == 16


def test_augmix_draws_its_chains_and_shares_as_tpt_does(monkeypatch):
    drawn = []

    def blacken(crop, u):
        drawn.append(u)
        return Image.new("RGB", crop.size)

    monkeypatch.setattr("tta_core.augmix.OPERATIONS", {"blacken": blacken})
    view = draw_views((9, 9), ViewSettings(augmix=True))[1]
    white = Image.new("RGB", (9, 9), "white")
    kept = [render_view(white, replace(view, augmix_seed=seed), 2).getpixel((0, 0))[0] / 255 for seed in range(500)]
    assert len(drawn) / 500 == pytest.approx(3 * 2, abs=0.2)
    assert np.mean(np.sign(drawn)) == pytest.approx(0, abs=0.06)
    assert min(kstest(kept, "uniform").pvalue, kstest(np.abs(drawn), "uniform", (0.01, 0.09)).pvalue) > 0.001


@pytest.mark.parametrize(
    ("size", "augmix"), [((1536, 1024), False), ((451, 300), False), ((9, 32), False), ((90, 60), True)]
)
def test_torchs_crops_are_pillows(photo, size, augmix):
    recipe = Recipe(views=ViewSettings(views=8, augmix=augmix), extras=extra_views([photo]))
    crops, cpu = Crops(photo.resize(size), recipe, draw_views(size, recipe.views, supplied=1), 224), torch.device("cpu")
    as_on_a_gpu = torch.cat([crops.cut(stack_pixels([crops.photo]).float(), index) for index in range(9)])
    for ours in (as_on_a_gpu, stack_pixels(map(crops.quick_picture, range(9)))):
        levels = (ours.int() - crops.pixels(cpu)).abs()
        assert levels.max() <= 1
        assert levels.float().mean() < 0.05  # exact ties can round either way
