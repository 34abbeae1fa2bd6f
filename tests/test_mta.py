from unittest.mock import patch

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize

from tests.conftest import ROOT
from tta_core import MTASettings, TTAError, solve_meanshift, solve_mta
from tta_core.methods import mta, mta_driver
from tta_core.methods.mta_driver import Phase

REFERENCE = dict(np.load(ROOT / "tests/reference/mta.npz"))
VIEWS = normalize(torch.from_numpy(REFERENCE["view_embeddings"]).float(), dim=-1)
CLASSES = normalize(torch.from_numpy(REFERENCE["class_embeddings"]).float(), dim=-1)
PRESETS = ["released", "appendix"]


@st.composite
def problems(draw, presets=PRESETS):
    generator = torch.Generator().manual_seed(draw(st.integers(0, 10_000)))
    views = VIEWS[draw(st.integers(0, 4))][torch.randperm(64, generator=generator)[: draw(st.integers(5, 64))]]
    settings = MTASettings(
        lambda_affinity=draw(st.floats(0, 16)),
        lambda_entropy=draw(st.floats(0.01, 10)),
        neighbour_share=draw(st.floats(0.1, 1)),
        preset=draw(st.sampled_from(presets)),
    )
    return views, settings, solve_mta(views, CLASSES, settings=settings)


@pytest.mark.parametrize("pair", range(4))
@pytest.mark.parametrize("photo", range(5))
def test_matches_the_authors_solver(photo, pair):
    lambda_affinity, lambda_entropy = REFERENCE["lambdas"][pair]
    settings = MTASettings(lambda_affinity=lambda_affinity, lambda_entropy=lambda_entropy)
    logits = solve_mta(VIEWS[photo], CLASSES, logit_scale=100.0, settings=settings).logits
    np.testing.assert_allclose(logits, REFERENCE["logits"][photo, pair], atol=2e-3, rtol=0)


@given(problems())
def test_every_row_follows_from_the_one_before(problem):
    views, settings, trace = problem
    f = views.double().numpy()
    s = (100 * views.double() @ CLASSES.double().T).softmax(1).numpy()
    w = s @ s.T * (1 if settings.preset == "released" else 1 - np.eye(len(f)))
    neighbours = max(1, int(settings.neighbour_share * (len(f) - 1) + 1e-9))
    h2 = np.sort(((f[:, None] - f) ** 2).sum(-1), axis=1)[:, 1 : neighbours + 1].mean(1)
    ys, ms = trace.inlierness.double().numpy(), trace.modes.double().numpy()
    np.testing.assert_allclose(ys[0], 1 / len(f), rtol=1e-6)
    np.testing.assert_allclose(ms[0], f[0], atol=1e-6)
    for step in range(1, len(ys)):
        y, m = ys[step - 1], ms[step - 1]
        kernel = np.exp(-((f - m) ** 2).sum(1) / h2)
        if trace.phases[step] == Phase.INLIERNESS:
            y = torch.tensor((kernel + settings.lambda_affinity * w @ y) / settings.lambda_entropy).softmax(0).numpy()
        else:
            m = (y * kernel) @ f / (y @ kernel)
            m = m / np.linalg.norm(m) if settings.preset == "released" else m
        np.testing.assert_allclose(ys[step], y, atol=2e-3)
        np.testing.assert_allclose(ms[step], m, atol=1e-4)
    torch.testing.assert_close(trace.logits, 100 * CLASSES @ normalize(trace.modes[-1], dim=0), atol=1e-4, rtol=0)


@given(problems())
def test_a_mode_update_never_lowers_the_climb(problem):
    *_, trace = problem
    assert (trace.climb.diff()[trace.phases[1:] == Phase.MODE] >= -1e-6).all()


@given(problems(presets=["released"]))
def test_an_inlierness_update_never_raises_the_objective_with_the_diagonal_kept(problem):
    _, settings, trace = problem
    y = trace.inlierness.double()
    agreement = ((y @ trace.affinity.double()) * y).sum(1)
    entropy = torch.special.entr(y).sum(1)
    objective = (
        -(y * trace.kernel).sum(1) - settings.lambda_affinity / 2 * agreement - settings.lambda_entropy * entropy
    )
    assert (objective.diff()[trace.phases[1:] == Phase.INLIERNESS] <= 1e-4).all()


@given(problems())
def test_the_mode_is_its_weights_mean_of_the_views(problem):
    views, _, trace = problem
    torch.testing.assert_close(normalize(trace.mode_weights @ views), normalize(trace.modes), atol=1e-5, rtol=0)
    assert trace.mode_weights[0, 0] == 1
    assert not trace.mode_weights.diff(dim=0)[trace.phases[1:] == Phase.INLIERNESS].any()


def test_meanshift_is_mta_with_even_inlierness():
    meanshift = solve_meanshift(VIEWS[0], CLASSES)
    assert (meanshift.inlierness == 1 / 64).all()
    assert (meanshift.phases[1:] == Phase.MODE).all()
    even = solve_mta(VIEWS[0], CLASSES, settings=MTASettings(lambda_entropy=1e6))
    torch.testing.assert_close(meanshift.logits, even.logits, atol=1e-3, rtol=0)


def test_a_trace_says_why_it_stopped():
    assert solve_meanshift(VIEWS[0], CLASSES).stop_reason == "round limit"
    assert solve_meanshift(VIEWS[1], CLASSES, settings=MTASettings(preset="appendix")).stop_reason == "converged"


@pytest.mark.parametrize("solve", [solve_mta, solve_meanshift])
@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("rows", [[0] * 64, [0], [0, 1], [0, 1, 2, 3], [1] + [0] * 40 + [2] * 23])
def test_identical_or_very_few_views_give_no_nan(solve, preset, rows):
    trace = solve(VIEWS[0][rows], CLASSES, settings=MTASettings(preset=preset, lambda_entropy=0.001))
    assert all(value.isfinite().all() for value in vars(trace).values() if torch.is_tensor(value))


def test_takes_numpy_rows_of_any_length_and_leaves_them_alone():
    views = 3 * VIEWS[2].double().numpy()
    before = views.copy()
    torch.testing.assert_close(
        solve_mta(views, CLASSES.numpy()).logits, solve_mta(VIEWS[2], CLASSES).logits, atol=1e-3, rtol=0
    )
    assert (views == before).all()


@pytest.mark.parametrize(
    ("views", "message"),
    [(VIEWS[0, :, :9], "N × D"), (VIEWS[0, 0], "N × D"), (VIEWS[0] * torch.nan, "NaN"), (VIEWS[0] * 0, "zeros")],
)
def test_bad_embeddings_are_named(views, message):
    with pytest.raises(TTAError, match=message):
        solve_mta(views, CLASSES)


@given(problems(["released"]))
def test_running_every_update_as_a_gpu_does_gives_the_same_trace(problem):
    views, settings, _ = problem
    for solve in (solve_mta, solve_meanshift):
        stopped = solve(views, CLASSES, settings=settings)
        with patch.object(mta_driver, "stops_early", return_value=False):
            torch.testing.assert_close(vars(solve(views, CLASSES, settings=settings)), vars(stopped), atol=0, rtol=0)


def rounds_run(views):
    driver = mta_driver.Driver(mta_driver.FORMS["released"])
    mta.find_mode(
        views, mta.affinity(views.softmax(1), driver.form), mta.squared_bandwidths(views, 0.3), (4, 0.2), driver
    )
    return driver.now.round


def test_off_the_cpu_the_solver_never_reads_a_value():
    views = VIEWS[0].to("meta")  # which holds no values, so reading one raises
    assert rounds_run(views) == 5
