"""The server as many visitors meet it, without a browser."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from fastapi import FastAPI
from fastapi.testclient import TestClient
from PIL import Image

from tests.conftest import CLASSES, PHOTOS
from tta_core import TTAError
from tta_core.figures import pictures
from tta_core.model.clip import Model
from tta_core.run.file import unpack_run
from tta_core.ui import line
from tta_core.ui.hosting import Host
from tta_core.ui.routes import routes
from tta_core.ui.service import Request, Service
from tta_core.ui.store import KEPT_MINUTES, Source, Store


@pytest.fixture
def service(tiny_name):
    service = Service(Host(tiny_name, is_space=False))
    service.host.loader(tiny_name).start().result()
    return service


@pytest.fixture
def client(service):
    app = FastAPI()
    app.include_router(routes(service))
    return TestClient(app)


def visitor(service, photo="chelsea.png", **settings):
    source = service.open((PHOTOS / photo).read_bytes(), photo)["source"]
    return Request(source, {"views": "8", **settings}, "\n".join(CLASSES), panels=["classes"])


def start(service, request):
    ticket = service.book(request)["ticket"]
    return replace(request, source=ticket), service.work(ticket)


def answer(service, request):
    return json.loads(service.scene(request))["scene"]["figures"]["classes"]


def test_visitors_wait_in_order_see_their_place_and_get_their_own_result(service):
    requests, jobs = zip(
        *(start(service, visitor(service, photo)) for photo in ("chelsea.png", "coffee.png", "rocket.jpg")), strict=True
    )
    stages = [next(job)["progress"]["stage"] for job in jobs]
    assert stages[1:] == [f"Waiting for the model, with {ahead} ahead of you" for ahead in (1, 2)]
    example = Request("example:cat", {"mta_lambda_affinity": "1"}, panels=["classes"])
    assert answer(service, example)  # needs no place in the line
    assert all("error" not in list(job)[-1] for job in jobs)
    alone, job = start(service, visitor(service, "coffee.png"))
    list(job)
    assert answer(service, requests[0]) != answer(service, requests[1]) == answer(service, alone)


@pytest.mark.parametrize("leave", ["cancel", "close the tab"])
def test_leaving_frees_the_model(service, leave):
    (first, running), (_, waiting) = (start(service, visitor(service)) for _ in range(2))
    next(running)
    assert "Waiting" in next(waiting)["progress"]["stage"]
    if leave == "cancel":
        service.cancel(first.source)
        assert next(running)["results"] == 0
    else:
        running.close()
    assert "Encoding" in next(waiting)["progress"]["stage"]


@pytest.mark.parametrize("settings", [{}, {"ensemble": "on"}, {"corruption": "contrast"}])
def test_the_first_look_is_the_runs_own_zero_shot_answer_and_crops(service, settings):
    request, job = start(service, visitor(service, views="128", **settings))
    assert service.look(request.source) is None
    assert next(report for report in job if report.get("look"))["results"] == 0
    look = service.look(request.source)
    list(job)
    assert service.look(request.source) is None
    run = service.store.get(request.source, Source).runs["own"]
    assert [(each["name"], each["share"]) for each in look["classes"]] == [
        (each["name"], pytest.approx(each["score"], abs=1e-4)) for each in run.top("zero-shot")
    ]
    assert look["photo"] == pictures.photo(run).make()
    scale = np.tile(run.photo.size, 2)
    assert [(*(scale * crop["box"]).round(), crop["flip"]) for crop in look["crops"]] == [
        (view.left, view.top, view.width, view.height, view.flip) for view in run.views
    ]


def test_the_line_is_bounded(service, monkeypatch):
    monkeypatch.setattr(line, "MAX_WAITING", 1)
    jobs = [start(service, visitor(service))[1] for _ in range(3)]
    assert ["busy" in next(job).get("error", "") for job in jobs] == [False, False, True]


def test_running_out_of_memory_is_a_message_and_the_next_request_works(service, monkeypatch):
    def exhaust(*arguments):
        raise torch.OutOfMemoryError

    with monkeypatch.context() as patch:
        patch.setattr(Model, "embed", exhaust)
        assert "ran out of memory" in list(start(service, visitor(service))[1])[-1]["error"]
    assert list(start(service, visitor(service))[1])[-1]["results"] == 1


def test_a_saved_run_has_the_costly_results_of_every_tab(service):
    request = visitor(service)
    for change in (
        {"tab": "compare", "methods": ["tpt"]},
        {"tab": "tnt"},
        {"settings": {"views": "8", "tnt_steps": "2"}},
    ):
        request, job = start(service, replace(request, **change))
        list(job)
    run = unpack_run(service.run_file(request), "run")
    assert ("tpt" in run.traces, run.trace("tnt").steps) == (True, 2)


def test_one_visitors_changes_never_reach_anothers_example(service):
    example = Request("example:cat", {}, panels=["classes"])
    before = answer(service, example)
    assert "error" not in list(start(service, replace(example, settings={"seed": "5", "views": "8"}))[1])[-1]
    assert answer(service, example) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source": "a guess"}, "no longer on the server"),
        ({"source": str(PHOTOS / "chelsea.png")}, "no longer on the server"),
        ({"source": "example:../photos/chelsea"}, "no longer on the server"),
        ({"coop": str(PHOTOS / "chelsea.png")}, "no longer on the server"),
        ({"settings": {"model": "ViT-B-16:/tmp/weights.pt"}}, "The model must be one of"),
        ({"settings": {"tnt_steps": "201"}}, "from 1 to 200"),
        ({"settings": {"views": "513"}}, "from 8 to 512"),
        ({"tab": "other"}, "did not understand"),
    ],
)
def test_a_client_cannot_name_a_path_or_model_or_pass_a_limit(client, change, message):
    for path in ("scene", "book", "save"):
        response = client.post(f"/tta/{path}", json={"source": "example:cat", "settings": {}} | change)
        assert response.status_code == 400
        assert message in response.json()["error"]


def test_a_large_upload_is_refused_before_it_is_read(client):
    assert "100 MB" in client.post("/tta/open?name=big.jpg", headers={"content-length": "100000001"}).json()["error"]
    assert "10 MB" in client.post("/tta/classes", content=(b"x" * 10**6 for _ in range(11))).json()["error"]


@pytest.mark.parametrize(
    ("change", "what"),
    [
        ({"views": "129"}, "views"),
        ({"tnt_steps": "21"}, "TNT steps"),
        ({"ensemble": "on"}, "classes with the 80 templates"),
    ],
)
def test_a_space_has_lower_limits(service, change, what):
    request = Request("example:cat", change, tab="tnt")
    assert service.book(request)
    service.host.is_space = True
    with pytest.raises(TTAError, match=f"at most .* {what}"):
        service.book(request)


def test_the_store_forgets_the_old_and_the_least_used():
    now = [0]
    store = Store(max_bytes=10_000_000, clock=lambda: now[0])

    def kept(token):
        try:
            return bool(store.get(token, Source))
        except TTAError:
            return False

    first, second = (store.add(Source(Image.new("RGB", (1000, 1000)))) for _ in range(2))
    assert kept(first)
    third = store.add(Source(Image.new("RGB", (1000, 1000))))
    assert list(map(kept, (first, second, third))) == [True, False, True]
    now[0] += 60 * KEPT_MINUTES + 1
    store.tidy()
    assert not kept(first)
