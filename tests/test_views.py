import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import ks_2samp
from torchvision import transforms

from tta_core.corruptions import CORRUPTIONS, corrupt
from tta_core.run.attachments import extra_views
from tta_core.run.crops import Crops
from tta_core.run.recipe import Recipe
from tta_core.views import ViewSettings, draw_views, render_view, stack_pixels

sizes = st.tuples(st.integers(1, 3000), st.integers(1, 3000))


@given(sizes, st.integers(0, 2**32 - 1))
def test_boxes_lie_inside_the_photo_and_depend_only_on_the_seed(size, seed):
    before = random.getstate()
    views = draw_views(size, ViewSettings(seed=seed))
    assert all(view.fits(size) for view in views)
    assert [view.kind for view in views] == ["original"] + ["crop"] * 63
    assert views[:16] == draw_views(size, ViewSettings(seed=seed, views=16))
    assert random.getstate() == before


@pytest.mark.parametrize("size", [(640, 427), (2000, 200)])
def test_crops_are_distributed_as_torchvisions(size):
    torch.manual_seed(0)
    blank = Image.new("RGB", size)
    theirs = np.array([transforms.RandomResizedCrop.get_params(blank, (0.08, 1), (3 / 4, 4 / 3)) for _ in range(2000)])
    views = [view for seed in range(4) for view in draw_views(size, ViewSettings(views=501, seed=seed))[1:]]
    ours = np.array([(view.top, view.left, view.height, view.width) for view in views])
    assert ks_2samp(ours, theirs).pvalue.min() > 0.001
    assert np.mean([view.flip for view in views]) == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("size", [(451, 300), (300, 451), (224, 224), (97, 1003), (1, 1)])
def test_the_original_is_clips_own_preprocessing(photo, size):
    image = photo.resize(size)
    expected = transforms.CenterCrop(224)(transforms.Resize(224, transforms.InterpolationMode.BICUBIC)(image))
    ours = render_view(image, draw_views(size, ViewSettings())[0], 224)
    assert np.abs(np.asarray(ours, int) - np.asarray(expected, int)).max() <= 2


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
