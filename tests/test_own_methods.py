import ast
import csv
import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from io import StringIO

import numpy as np
import open_clip
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import normalize

from tests.conftest import CLASSES, PHOTOS, ROOT
from tests.own_methods import Brighten, Loudest, Sharpen
from tests.test_figures import part, points
from tests.test_mta import CLASSES as T
from tests.test_mta import VIEWS
from tests.test_run_file import repacked
from tta_core import (
    MTA,
    TNT,
    VPT,
    MeanShift,
    Method,
    MTASettings,
    Step,
    TTAError,
    evaluate,
    explore,
    explore_embeddings,
    load_run,
    plot,
    save_figure,
    save_run,
    setting,
    solve_mta,
)
from tta_core.cli import main
from tta_core.methods.built_in import BUILT_IN, STREAMS
from tta_core.model import loading
from tta_core.panels.registry import PANELS
from tta_core.run.file import pack_run, unpack_run
from tta_core.views import render_views

FILE = ROOT / "tests/own_methods.py"
F = VIEWS[0]


@pytest.fixture(scope="module")
def own(tiny, photo):
    methods = ["mta", Sharpen(rounds=3), Loudest, Brighten(), MTA(lambda_affinity=1)]
    return explore(photo, methods=methods, classes=CLASSES, model=tiny, views=16)


@pytest.fixture
def photos(tmp_path):
    for name, file in ("cat", "chelsea.png"), ("rocket", "rocket.jpg"):
        (tmp_path / "photos" / name).mkdir(parents=True)
        shutil.copy(PHOTOS / file, tmp_path / "photos" / name)
    return tmp_path / "photos"


def yielding(*steps):
    class Mine(Method):
        def solve(self, embeddings):
            yield from steps

    return Mine()


def test_the_guides_code_runs(tiny, photos, tmp_path, monkeypatch):
    guide = (ROOT / "docs/your-own-method.md").read_text("utf-8")
    monkeypatch.setattr(loading, "_loaded", {})
    monkeypatch.setattr(loading, "_build", lambda *_: tiny)
    monkeypatch.chdir(tmp_path)
    shutil.copy(PHOTOS / "rocket.jpg", "photo.jpg")
    blocks, names = re.findall(r"```python\n(.*?)```", guide, re.DOTALL), {"__name__": "guide"}
    (tmp_path / "sharpen.py").write_text(blocks[0])
    for block in blocks:
        exec(block, names)
    assert list(names["run"].traces)[-2:] == ["mta-lambda-affinity-1", "even"]
    for line in re.search(r"```sh\n(.*?)```", guide, re.DOTALL)[1].splitlines():
        assert main(shlex.split(line)[1:]) == 0
    assert load_run("photo.ttarun").trace("sharpen").steps == 3
    assert "sharpen" in json.loads((tmp_path / "results-2/report.json").read_text())["results"]


def test_a_path_is_drawn_at_its_weights_and_answers_as_clip_does_there(own):
    s = own.embeddings.probabilities(own.embeddings.views)
    rows = [torch.full([16], 1 / 16)]
    for _ in range(3):
        rows.append((20 * s @ (rows[-1] @ s)).softmax(0))
    rows[0] = torch.eye(16)[0]
    figure = plot(own, "map", method="sharpen", against="mta", projection="pca")
    views = part(figure, "views")
    positions = points(views)[np.argsort(views.customdata)]
    np.testing.assert_allclose(points(part(figure, "lead-path")), torch.stack(rows).numpy() @ positions, atol=2e-4)
    assert len(part(figure, "against-path").x) == own.trace("mta").steps + 1
    assert views.customdata[0] == rows[-1].argmax() or rows[-1].max() > 0.25
    assert part(figure, "path-key").text == ("original", "MTA", "Sharpen")
    expected = own.embeddings.probabilities(normalize(rows[-1] @ own.embeddings.views, dim=0))
    torch.testing.assert_close(own.trace("sharpen").scores, expected, atol=1e-5, rtol=0)


def test_trust_sizes_the_views_and_what_a_step_leaves_out_stays():
    weights, trust = torch.eye(64)[5], torch.eye(64)[9]
    run = explore_embeddings(F, T, methods=[yielding(Step(weights=weights.numpy()), Step(trust=trust.tolist()))])
    figure = plot(run, projection="pca")
    views = part(figure, "views")
    assert views.customdata[0] == 9
    assert (points(part(figure, "lead-path"))[1:] == points(views)[views.customdata.index(5)]).all()
    torch.testing.assert_close(run.trace("mine").logits, 100 * T @ F[5], atol=1e-4, rtol=0)


@pytest.mark.parametrize("method", ["sharpen", "brighten", "meanshift", "mean", "threshold", "mta-lambda-affinity-1"])
def test_any_path_reaches_every_panel_that_needs_no_more(own, tmp_path, method):
    for name in ("mta-overview", "filmstrip", "map", "photo", "classes", "crops", "effective-views", "class-paths"):
        assert plot(own, name, method=method).data
        for kind in ("csv", "txt"):
            save_figure(own, tmp_path / f"a.{kind}", name, method=method)
        assert own.label(method) in (tmp_path / "a.txt").read_text()


def test_plot_picks_a_panel_that_the_run_has(tiny, photo):
    def uids(*methods):
        run = explore(photo, methods=methods, classes=CLASSES, model=tiny, views=8)
        return {trace.uid for trace in plot(run, projection="pca").data}

    assert "lead-path" in uids(Sharpen)
    assert "now" in uids(Loudest) & uids("zero") & uids()
    assert "lead-path" not in uids("tnt")


def test_a_method_with_only_logits_has_no_path_and_no_bars(own, tmp_path):
    with pytest.raises(TTAError, match="needs a method with a path"):
        plot(own, "map", method="loudest")
    with pytest.raises(TTAError, match="no path to draw against"):
        plot(own, "map", against="loudest")
    save_figure(own, tmp_path / "a.csv", "compare")
    rows = {row["method"]: row for row in csv.DictReader(StringIO((tmp_path / "a.csv").read_text("utf-8-sig")))}
    assert (rows["loudest"]["weight_0"], rows["loudest"]["label"]) == ("", "'=<b>Loud</b> & 50%_")
    assert rows["loudest"]["class_1"] == CLASSES[own.embeddings.logits(own.embeddings.views).amax(0).argmax()]
    assert "&lt;b&gt;Loud" in str(plot(own, "compare").data[0].text)


def test_a_second_use_is_named_by_what_differs():
    methods = [MTA(lambda_entropy=0.5), "mta", MTA(), MTA(lambda_entropy=0.5), MeanShift(neighbour_share=1)]
    run = explore_embeddings(F, T, methods=[*methods, MTA(preset="appendix", label="Long"), MTA(name="b")])
    assert {name: run.label(name) for name in list(run.traces)[3:]} == {
        "b": "b",
        "mta-lambda-entropy-0.5": "MTA (λ_y = 0.5)",
        "mta-preset-appendix": "Long",
        "meanshift-neighbour-share-1": "MeanShift (ρ = 1)",
    }
    expected = solve_mta(F, T, settings=MTASettings(lambda_entropy=0.5))
    assert torch.equal(run.trace("mta-lambda-entropy-0.5").logits, expected.logits)
    assert torch.equal(run.trace("mta").logits, solve_mta(F, T).logits)


def test_a_lone_value_keeps_its_name_and_its_baseline_follows_it():
    run = explore_embeddings(F, T, methods=[MTA(preset="appendix")])
    same = explore_embeddings(F, T, mta=MTASettings(preset="appendix"))
    assert run.summary() == same.summary()
    assert run.trace("meanshift").steps != explore_embeddings(F, T).trace("meanshift").steps


def test_a_run_file_draws_without_the_code(own, tmp_path):
    save_run(own, tmp_path / "run.ttarun")
    assert "own_methods" not in zipfile.ZipFile(tmp_path / "run.ttarun").read("run.json").decode()
    loaded = load_run(tmp_path / "run.ttarun")
    assert pack_run(loaded) == pack_run(own)
    assert loaded.summary() == own.summary()
    for name in own.traces:
        assert (loaded.label(name), loaded.top(name)) == (own.label(name), own.top(name))
    command = ["figure", "run.ttarun", "--method", "sharpen", "-o", "a.txt", "-o", "a.html", "-o", "a.csv"]
    subprocess.run([sys.executable, str(ROOT / "app.py"), *command], cwd=tmp_path, check=True)
    save_figure(own, tmp_path / "b.txt", method="sharpen")
    assert (tmp_path / "a.txt").read_text() == (tmp_path / "b.txt").read_text()
    assert "for Sharpen, rounds 3" in (tmp_path / "a.txt").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"built_in": "mta"', '"built_in": "os:system"', "the method 'os:system', which is unknown"),
        ('"kind": "steps"', '"kind": "spiral"', "the kind of trace 'spiral', which is unknown"),
        ('"kind": "steps"', '"kind": "mode"', "damaged"),
        ('"sharpen": {', '"a b": {', "damaged"),
    ],
)
def test_a_run_file_can_name_no_code(own, old, new, message):
    with pytest.raises(TTAError, match=message):
        unpack_run(repacked(pack_run(own), "run.json", lambda text: text.replace(old.encode(), new.encode())), "run")


EVEN = torch.full([64], 1 / 64)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Step(weights=EVEN[:5])], r"weights at step 1 of shape \(5,\). It must be \(64,\), one for each view"),
        ([Step(logits=torch.zeros(1, 100))], r"logits at step 1 of shape \(1, 100\)"),
        ([Step(weights=EVEN), Step(weights=EVEN * torch.nan)], "weights at step 2 with NaN"),
        ([Step(logits=torch.full([100], -torch.inf))], "NaN or infinity"),
        ([Step(weights=2 * EVEN)], "sum of 2. They must sum to 1"),
        ([Step(trust=2 * EVEN - torch.eye(64)[0])], "trust at step 1 with a negative"),
        ([Step(logits="cat")], "no array of numbers"),
        ([Step()], "no weights, trust or logits"),
        ([EVEN], "gave a Tensor"),
        ([], "yielded no Step"),
        ([Step(weights=EVEN)] * 2001, "more than 2,000 steps"),
    ],
)
def test_a_bad_step_names_the_method_and_the_cause(steps, message):
    with pytest.raises(TTAError, match=f"The method mine .*{message}"):
        explore_embeddings(F, T, methods=[yielding(*steps)])


def kind(title="Mine", **members):
    return type(title, (Method,), {"solve": Sharpen.solve} | members)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: [kind(solve=lambda self, e: 1 / 0)], r"mine raised ZeroDivisionError at line \d+ of test_own_methods"),
        (lambda: [kind(name="mta")], "Mine is named mta, as a built-in one is"),
        (lambda: [Sharpen(name="tnt")], "Sharpen is named tnt"),
        (lambda: [Sharpen(name="tnt-control")], "reserved"),
        (lambda: [Sharpen(name="map")], "clash"),
        (lambda: [kind(name="my method")], "cannot be a method's name"),
        (lambda: [kind(), kind()], "Two different methods are named mine"),
        (lambda: [type("Idle", (Method,), {})], "must define solve"),
        (lambda: [kind(__annotations__={"trace": int}, trace=1)], "a setting called trace"),
        (lambda: [Sharpen(rounds=0)], "Sharpen: Rounds must be a whole number from 1 to 50"),
        (lambda: [Brighten()], "Brighten needs a photo"),
        (lambda: [MTASettings()], "or a Method"),
    ],
)
def test_a_bad_method_is_named(make, message):
    with pytest.raises(TTAError, match=message):
        explore_embeddings(F, T, methods=make())


def test_a_method_cannot_change_what_others_see():
    class Careless(Method):
        def solve(self, embeddings):
            embeddings.views.mul_(-1)
            weights = torch.zeros(64)
            for view in (1, 2):
                weights.zero_()[view] = 1
                yield Step(weights=weights)

    run = explore_embeddings(F, T, methods=[Careless])
    torch.testing.assert_close(run.embeddings.views, F)
    assert run.trace("careless").path.weights.argmax(1).tolist() == [0, 1, 2]


@given(st.floats(-1e6, 1e6), st.booleans(), st.sampled_from([1, 2, 4]))
def test_any_kind_of_setting_survives_being_shown_and_typed(number, flag, size):
    class Varied(Sharpen):
        power: float = setting(2, "Power")
        strict: bool = True
        width: int = setting(2, "Width", choices=[1, 2, 4])

    method = Varied(power=number, strict=flag, width=size)
    assert (method.power, method.strict, method.width) == (number, flag, size)
    assert Varied(**{name: spec.show(getattr(method, name)) for name, spec in Varied.specs().items()}) == method


def test_the_command_line_takes_all_three_kinds(own, tiny_name, tmp_path, capsys):
    (tmp_path / "classes").write_text("\n".join(CLASSES))
    methods = ["mta", f"{FILE}:Sharpen", "tests.own_methods:Loudest", f"{FILE}:Brighten", "mta,lambda_affinity=1"]
    flags = [f"--method={each}" for each in methods] + ["--sharpen-rounds=3", "--views=16", "--precision=float32"]
    command = ["run", str(PHOTOS / "chelsea.png"), "--model", tiny_name, "--classes", str(tmp_path / "classes"), *flags]
    assert main([*command, "--device=cpu", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["results"] == own.summary()["results"]
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    assert "--loudest-scale" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("absent.py:A", "no file"),
        (str(FILE), "Name the method's class"),
        (f"{FILE}:Blunt", "no Method called Blunt. It has Sharpen"),
        ("no.such.module:A", "ModuleNotFoundError"),
        ("mta,speed=1", "no setting 'speed'"),
        ("magic", "Unknown method"),
    ],
)
def test_a_bad_flag_is_one_line(method, message, capsys):
    assert main(["run", "unread.png", "--method", method]) == 1
    assert message in capsys.readouterr().err


def test_an_evaluation_has_a_row_for_each_and_opens_without_the_code(tiny, photos, tmp_path):
    from tta_core.ui.results import Evaluation

    methods = [Sharpen(), Loudest(), Brighten(), "mta", MTA(lambda_entropy=1), TNT(name="noise", steps=2)]
    report = evaluate(photos, tmp_path / "out", methods=methods, model=tiny, views=8)
    labels = ["Sharpen", "=<b>Loud</b> & 50%_", "Brighten", "MTA (λ_y = 1)", "noise", "noise without noise"]
    assert [row[0] for row in Evaluation(tmp_path / "out").page["table"][4:]] == labels
    assert report == evaluate(photos, tmp_path / "out", methods=methods, model=tiny, views=8)
    table = (tmp_path / "out/report.tex").read_text()
    assert r"=\textless{}b\textgreater{}Loud\textless{}/b\textgreater{} \& 50\%\_ &" in table
    assert r"MTA ($\lambda_y$ = 1) &" in table


@pytest.mark.parametrize(
    ("old", "new", "resumes"),
    [("= 20", "= 30", False), ("amax", "amin", False), ("[0]", "[1]", False), ("pass", "print()", True)],
)
def test_an_evaluation_never_mixes_two_versions_of_a_method(tiny, photos, tmp_path, old, new, resumes):
    source = (
        "from tta_core import Method, Step\nSCALE = 20\npass\n"
        "def pool(z): return SCALE * z.amax(0)\n"
        "class Mine(Method):\n def solve(self, e): yield Step(logits=pool(e.logits(e.views)) + e.logits(e.views[0]))\n"
    )

    def evaluated(code):
        exec(code, names := {"__name__": "script"})
        return evaluate(photos, tmp_path / "out", methods=[names["Mine"]], model=tiny, views=8)

    first = evaluated(source)
    if resumes:
        assert evaluated(source.replace(old, new)) == first
    else:
        labels = evaluated(source.replace(old, new))["labels"]
        assert [label[:10] for label in labels.values()] == ["Zero-shot", "Mine (code", "Mine"]


def test_gradients_through_the_lanes_are_torchs_own(tiny):
    def gradients(embed):
        generator = torch.Generator().manual_seed(0)
        shapes = (5, 3, 32, 32), (3, 32, 32), (2, 64)
        inputs = [(0.3 * torch.rand(shape, generator=generator)).requires_grad_() for shape in shapes]
        return torch.autograd.grad(1e-6 * embed(*inputs)[:, :4].square().sum(), inputs)

    torch.testing.assert_close(gradients(tiny.embed), gradients(tiny.embed_batch), rtol=1e-3, atol=1e-12)


def test_vpt_equals_a_literal_implementation(tiny, tiny_name, photo):
    run = explore(photo, methods=[VPT(tokens=3, rate=0.01, steps=2)], classes=CLASSES, model=tiny, views=32, seed=4)
    visual = open_clip.create_model(tiny_name).eval().visual
    mean, std = (torch.tensor(visual.preprocess_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    x, t = (render_views(run.photo, run.views, 32) / 255 - mean) / std, run.embeddings.classes
    selected = torch.special.entr(run.view_probabilities).sum(1).argsort()[:3]
    tokens = (0.02 * torch.randn(3, 64, generator=torch.Generator().manual_seed(4))).requires_grad_()
    visual.ln_pre.register_forward_pre_hook(lambda _, x: torch.cat([x[0], tokens.expand(len(x[0]), -1, -1)], 1))
    adam = torch.optim.AdamW([tokens], lr=0.01)
    for _ in range(2):
        adam.zero_grad()
        torch.special.entr((100 * normalize(visual(x[selected])) @ t.T).softmax(1).mean(0)).sum().backward()
        adam.step()
    expected = 100 * t @ normalize(visual(x[:1]))[0]
    torch.testing.assert_close(run.trace("vpt").logits, expected, atol=2e-2, rtol=0)
    assert (expected - run.trace("zero-shot").logits).abs().max() > 0.5


def test_only_the_methods_their_own_panels_and_the_defaults_name_one():
    allowed = ("methods/", "panels/mta/", "panels/tnt/", "panels/registry.py", "learn/", "viewpoint.py", "__init__.py")
    modules = tuple(f"tta_core.methods.{name.replace('-', '_')}" for name in BUILT_IN | STREAMS)
    naming = set()
    for path in (ROOT / "tta_core").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            is_name = isinstance(node, ast.Constant) and node.value in {*BUILT_IN, *STREAMS} - {
                "mean"
            }  # a plain word too
            if is_name or (isinstance(node, ast.ImportFrom) and node.module.startswith(modules)):
                naming.add(path.relative_to(ROOT / "tta_core").as_posix())
    assert "viewpoint.py" in naming
    assert [name for name in naming if not name.startswith(allowed)] == ["views.py"]  # an AugMix is called tpt


def test_the_manual_lists_every_panel():
    manual = (ROOT / "docs/figures.md").read_text("utf-8")
    assert [name for name in PANELS if f"`{name}`" not in manual] == []
