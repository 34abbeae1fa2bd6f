"""A wrong argument to a public function is refused in words, and a right one in an unusual type is not."""

import inspect

import numpy as np
import pytest
import torch

import tta_core
from tests.conftest import CLASSES, PHOTOS
from tta_core import MTA, MTASettings, TNTSettings, TTAError, explore, explore_embeddings, load_run, save_run, solve_mta

FUNCTIONS = [name for name in tta_core.__all__ if name.islower()]
VIEWS, TEXTS = torch.eye(8), torch.eye(8)[:2]
PHOTO = PHOTOS / "jay.jpg"


@pytest.fixture
def right(run, tmp_path, monkeypatch):
    """A value of the right kind for each parameter that has no default."""
    monkeypatch.chdir(tmp_path)
    paths = dict.fromkeys(["folder", "folders", "results", "out", "path"], "a.csv")
    return paths | {
        "image": PHOTO,
        "source": PHOTO,
        "run": run,
        "view_embeddings": VIEWS,
        "class_embeddings": TEXTS,
        "default": 1,
        "label": "A",
    }


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_parameter_of_each_function_refuses_a_stranger(name, right, tmp_path):
    function = getattr(tta_core, name)
    named = [each for each in inspect.signature(function).parameters.values() if each.kind is not each.VAR_KEYWORD]
    needed = {each.name: right[each.name] for each in named if each.default is each.empty}
    for parameter in named:
        with pytest.raises(TTAError, match=r"(must be|Expected|Unknown) .*object"):
            function(**needed | {parameter.name: object()})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: explore(), r"missing a required argument: 'image'. It takes \(image, \*, methods,"),
        (lambda run: explore(np.zeros((8, 8, 3))), "image must be a path or a PIL image; got array"),
        (lambda run: explore(PHOTO, methods=[1]), r"a list \(each text or a Method\), text or a Method; got \[1\]"),
        (lambda run: explore(PHOTO, extra_images="b.jpg"), "extra_images must be a list"),
        (lambda run: explore(PHOTO, classes=torch.rand(3)), "class"),
        (lambda run: explore(PHOTO, vews=8), "Unknown setting 'vews'"),
        (lambda run: save_run("a.ttarun", run), "run must be a Run; got 'a.ttarun'"),
        (lambda run: load_run(run), "path must be a path; got Run"),
        (lambda run: solve_mta(VIEWS, TEXTS, settings={}), "settings must be an MTASettings or None"),
        (lambda run: solve_mta([[1, 2], [3]], TEXTS), "a tensor or an array of numbers"),
        (lambda run: run.top(MTA()), "method must be text"),
        (lambda run: run.top("mta", 2.5), "count must be a whole number"),
        (lambda run: run.evidence(["cat"]), "for_class must be text or a whole number"),
        (lambda run: MTASettings(lamda=1), "no setting 'lamda'. It has lambda_affinity, "),
        (lambda run: MTA(4), "takes its settings by name"),
        (lambda run: TNTSettings.preset(), "It takes"),
    ],
)
def test_the_message_says_what_was_expected(run, call, message):
    with pytest.raises(TTAError, match=message):
        call(run)


def test_a_model_says_what_it_encodes(tiny):
    with pytest.raises(TTAError, match=r"prompts must be a list \(each text\); got 'a cat'"):
        tiny.encode_texts("a cat")
    with pytest.raises(TTAError, match="pixels must be a tensor"):
        tiny.encode_images(PHOTO)


def test_numpys_values_generators_and_a_lone_method_pass(tiny):
    names, scale = np.array(["a", "b"]), torch.tensor(50.0)
    run = explore_embeddings(VIEWS.numpy(), TEXTS.tolist(), class_names=names, logit_scale=scale, methods="mean")
    assert [each["name"] for each in run.top(np.str_("mean"), np.int64(1))] == ["a"]
    run = explore(PHOTO, methods=iter(["mean"]), classes=np.array(CLASSES), model=tiny, views=np.int64(8))
    assert (list(run.traces), len(run.class_names)) == (["zero-shot", "mean"], len(CLASSES))
