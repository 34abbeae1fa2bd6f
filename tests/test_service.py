"""The server as many visitors meet it, without a browser."""

import secrets
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
import torch
from fastapi import FastAPI
from fastapi.testclient import TestClient
from PIL import Image

from tests.conftest import CLASSES, PHOTOS
from tta_core import projection
from tta_core.export import FORMATS
from tta_core.figures import pictures
from tta_core.model import loading
from tta_core.model.clip import Model
from tta_core.progress import finish
from tta_core.run.file import unpack_run
from tta_core.ui import jobs, queues
from tta_core.ui.hosting import Host
from tta_core.ui.routes import routes
from tta_core.ui.service import Service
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


@pytest.fixture
def gate(monkeypatch):
    """The model encodes a chunk of views only while this is set, or once for each of its `passes`."""
    gate, embed = threading.Event(), Model.levels
    gate.passes = threading.Semaphore(0)

    def held(*arguments):
        while not (gate.is_set() or gate.passes.acquire(timeout=0.01)):
            pass
        return embed(*arguments)

    monkeypatch.setattr(Model, "levels", held)
    yield gate
    gate.set()


class Visitor:
    def __init__(self, client, photo="chelsea.png", **settings):
        self.client, self.id, self.job, self.tab = client, secrets.token_hex(16), None, "mta"
        self.question = {"source": photo, "settings": settings}
        if ":" not in photo:
            self.photo = photo
            self.question = {
                "source": secrets.token_hex(16),
                "classes": "\n".join(CLASSES),
                "settings": {"views": "8"} | settings,
            }
            self.upload()

    def upload(self):
        assert self.client.post(
            f"/tta/files/photo/{self.question['source']}", content=(PHOTOS / self.photo).read_bytes()
        ).is_success

    def set(self, tab=None, **settings):
        self.tab = tab or self.tab
        self.question["settings"] |= settings
        return self

    def post(self, path, view=None, **more):
        request = {
            "visitor": self.id,
            "question": self.question,
            "job": self.job,
            "view": {"tab": self.tab} | (view or {}),
        }
        return self.client.post(f"/tta/{path}", json=request | more)

    def scene(self, *panels):
        return self.post("scene", panels=panels or ["classes"]).json()["scene"]

    def start(self, **more):
        self.job = secrets.token_hex(16)
        assert self.post(f"jobs/{self.job}/start", **more).is_success
        return self

    def until(self, holds):
        report, deadline = {"number": -1}, time.monotonic() + 60
        while time.monotonic() < deadline:
            report = self.client.post(f"/tta/jobs/{self.job}/news?after={report['number']}").json()
            if holds(report):
                return report
        raise TimeoutError(report)

    def stage(self, words):
        return self.until(lambda report: words in report.get("progress", {}).get("stage", ""))["progress"]["stage"]

    def ending(self):
        return self.until(lambda report: report.get("done"))

    def run(self):
        assert "error" not in self.start().ending()
        return self

    def saved(self, **more):
        return unpack_run(self.post("export?name=run.ttarun", **more).content, "run")


def test_visitors_wait_in_order_see_their_place_and_get_their_own_result(client, gate):
    visitors, stages = [Visitor(client, photo) for photo in ("chelsea.png", "coffee.png", "rocket.jpg")], []
    for visitor in visitors:
        stages.append(visitor.start().stage("Waiting" if stages else "Encoding views"))
    assert stages[1:] == [f"Waiting for the model, with {ahead} ahead of you" for ahead in (1, 2)]
    assert Visitor(client, "example:cat", mta_lambda_affinity="1").scene()["figures"]  # needs no place in the line
    gate.set()
    assert all("error" not in visitor.ending() for visitor in visitors)
    first, second, alone = (each.scene()["figures"] for each in (*visitors[:2], Visitor(client, "coffee.png").run()))
    assert first != second == alone


@pytest.mark.parametrize("leave", ["cancel", "go away"])
def test_leaving_frees_the_model(client, gate, monkeypatch, service, leave):
    monkeypatch.setattr(jobs, "_PROGRESS_SECONDS", 0)
    first, second = Visitor(client, views="256"), Visitor(client)
    first.start().stage("Encoding views")
    second.start().stage("Waiting")
    if leave == "cancel":
        client.post(f"/tta/jobs/{first.job}/cancel")
    else:
        service.jobs.get(first.job).heard_from -= 31
    gate.set()
    assert second.ending()["results"] == 1
    assert first.scene()["work"]["needs"]
    assert (service.jobs.get(first.job) is None) == (leave == "go away")  # so that a page that comes back starts it


def test_a_job_starts_once_and_not_after_its_cancel(client):
    visitor = Visitor(client).run()
    assert visitor.post(f"jobs/{visitor.job}/start").json()["done"]
    client.post(f"/tta/jobs/{(late := secrets.token_hex(16))}/cancel")
    assert visitor.set(seed="1").post(f"jobs/{late}/start").json()["done"]
    assert visitor.scene()["work"]["needs"]


@pytest.mark.parametrize("settings", [{}, {"ensemble": "on"}, {"corruption": "contrast"}])
def test_the_first_look_is_the_runs_own_zero_shot_answer_and_crops(client, gate, service, settings):
    visitor = Visitor(client, views="128", **settings).start()
    assert client.post(f"/tta/jobs/{visitor.job}/look").json() is None
    while not service.jobs.get(visitor.job).look:
        gate.passes.release()
        time.sleep(0.05)
    look = client.post(f"/tta/jobs/{visitor.job}/look").json()
    gate.set()
    visitor.ending()
    (run,) = service.sources.store.get(visitor.question["source"]).runs
    assert [(each["name"], each["share"]) for each in look["classes"]] == [
        (each["name"], pytest.approx(each["score"], abs=1e-4)) for each in run.top("zero-shot")
    ]
    assert look["photo"] == pictures.photo(run).make()
    scale = np.tile(run.photo.size, 2)
    assert [(*(scale * crop["box"]).round(), crop["flip"]) for crop in look["crops"]] == [
        (view.left, view.top, view.width, view.height, view.flip) for view in run.views
    ]


def test_the_line_is_bounded(client, gate, monkeypatch):
    monkeypatch.setattr(queues, "MAX_WAITING", 1)
    Visitor(client).start().stage("Encoding views")
    Visitor(client).start().stage("Waiting")
    assert "busy" in Visitor(client).start().ending()["error"]


def test_running_out_of_memory_is_a_message_and_the_next_request_works(client, monkeypatch):
    def exhaust(*arguments):
        raise torch.OutOfMemoryError

    with monkeypatch.context() as patch:
        patch.setattr(Model, "levels", exhaust)
        assert "ran out of memory" in Visitor(client).start().ending()["error"]
    assert Visitor(client).start().ending()["results"] == 1


@pytest.mark.parametrize("tab", ["mta", "compare"])
def test_a_saved_run_has_every_tabs_settings_and_results_and_opens_as_it_was(client, tab):
    visitor = Visitor(client, mta_lambda_affinity="2", tnt_steps="3", seeds="2", true_class="dog")
    visitor.question["methods"] = ["tnt", "tpt"]
    compared = visitor.set("tnt").run().set("compare").run().scene("compare")["figures"]
    view = {"callouts": [2, 5], "zooms": {"map": [[0, 1], [0, 2]]}}
    content = visitor.set(tab).post("export?name=run.ttarun", view).content
    run = unpack_run(content, "run")
    assert (run.recipe.methods["mta"].lambda_affinity, run.trace("tnt").steps, run.papers.trace("tnt").steps) == (
        2,
        3,
        1,
    )
    assert (run.recipe.compare.true_class, len(run.answers_over_seeds("tpt")), run.viewpoint.callouts) == (
        "dog",
        2,
        (2, 5),
    )

    other = Visitor(client, "example:cat")
    opened = client.post(f"/tta/files/run/{(source := secrets.token_hex(16))}", content=content).json()
    other.question = opened["form"] | {"source": source}
    assert (opened["form"]["methods"], opened["view"]["tab"], opened["view"]["zooms"]) == (
        ["tnt", "tpt"],
        tab,
        view["zooms"],
    )
    again = other.set("compare").scene("compare")
    assert again["about"]["complete"] == ["mta", "tnt", "compare", "playground"]
    assert [str(each).count("/2 seeds") for each in (compared, again["figures"])] == [16, 16]


def test_a_cancelled_run_takes_nothing_from_a_finished_one(client):
    visitor = Visitor(client, tnt_steps="2").set("tnt").run()
    visitor.set(tnt_steps="200").start().until(lambda report: report["results"] > 3)
    assert visitor.set(tnt_temperature="0.5").scene("loss")["figures"]["loss"]  # it grows on, under another τ
    client.post(f"/tta/jobs/{visitor.job}/cancel")
    assert visitor.scene("loss")["about"]["is_empty"]
    assert visitor.set(tnt_steps="2").saved(tabs=["tnt"]).trace("tnt").steps == 2


def test_a_method_that_was_cut_short_between_seeds_is_not_finished(client):
    visitor = Visitor(client).set("compare")
    visitor.question["methods"] = ["tpt"]
    visitor.run().set(seeds="2").question["methods"] = []
    scene = visitor.run().scene("compare")
    assert ("tpt" in scene["about"]["finished"], "TPT" in str(scene["figures"])) == (False, False)


def test_too_many_voters_hold_up_only_tnt(client):
    visitor = Visitor(client, "example:cat", tnt_voting_views="100")
    assert visitor.scene()["about"]["complete"] == ["mta", "compare", "playground"]
    assert "more views than there are" in visitor.set("tnt").post("scene").json()["error"]


def test_the_server_says_what_it_lacks(client, service):
    visitor = Visitor(client).set("tnt").run()
    before = visitor.saved().summary()
    service.sources.store.drop([visitor.question["source"]])
    assert visitor.post("export?name=run.ttarun").json() == {"missing": [visitor.question["source"]]}
    visitor.upload()
    assert visitor.set("mta").run().post("export?name=run.ttarun", tabs=["mta", "tnt"]).json() == {"work": True}
    visitor.start(tabs=["mta", "tnt"]).ending()
    assert visitor.saved(tabs=["mta", "tnt"]).summary() == before


def test_a_long_runs_pictures_come_as_they_are_needed(client):
    visitor = Visitor(client, tnt_steps="200").set("tnt").run()
    reply = visitor.post("scene", panels=["noise", "change", "channels"]).json()
    frames = [each["$asset"] for each in reply["scene"]["story"]["noise_picture"]["values"]]
    assert [step for step, frame in enumerate(frames) if frame in reply["assets"]] == [200]
    assert len(reply["assets"]) < 30
    assert list(visitor.post("frames", assets=[frames[50]]).json()) == frames[50:56]


def test_one_visitors_exports_hold_up_nobody_elses(client, monkeypatch):
    begun, release = threading.Semaphore(0), threading.Event()
    slow = replace(
        FORMATS["gif"], make=lambda plate, name: begun.release() or (release.wait(30) and plate.sheet.size.encode())
    )
    monkeypatch.setitem(FORMATS, "gif", slow)
    greedy, other = (Visitor(client, "example:cat") for _ in range(2))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(greedy.post, "export?name=a.gif", size="double")
        begun.acquire()
        assert ["still being made" in greedy.post("export?name=a.gif").text for _ in range(2)] == [True, True]
        assert greedy.saved().traces.keys() == other.saved().traces.keys()
        second = pool.submit(other.post, "export?name=a.gif")
        assert begun.acquire(timeout=10)
        release.set()
    assert first.result().text == second.result().text == "slide"


def test_a_save_that_must_wait_for_umap_holds_nothing_meanwhile(client, monkeypatch):
    monkeypatch.setattr(projection, "_umap_ready", threading.Event())
    monkeypatch.setattr(projection, "_umap_warming", threading.Event())
    projection._umap_warming.set()
    assert Visitor(client).run().post("export?name=run.ttarun").json() == {"wait": "Waiting for UMAP"}
    assert Visitor(client, "example:cat").saved().has_umap


def test_an_export_follows_the_gain_and_each_panels_zoom(client):
    visitor = Visitor(client, "example:cat", tnt_steps="10").set("tnt")
    view = {"options": {"gain": "amplified"}, "zooms": {"change": [[10, 20], [40, 30]]}}
    plain, figure = (visitor.post("preview", each, figure="tnt-overview").json()["figure"] for each in ({}, view))
    assert [
        [10, 20] in [axis.get("range") for axis in each["layout"].values() if isinstance(axis, dict)]
        for each in (plain, figure)
    ] == [False, True]
    assert ["amplified ×32" in str(each["data"]) for each in (plain, figure)] == [False, True]
    assert plain["layout"]["images"][-1] != figure["layout"]["images"][-1]
    strip = visitor.set("mta").post("preview", {"callouts": [3, 9]}, figure="filmstrip", steps=[0, 50]).json()["figure"]
    assert len(strip["layout"]["images"]) == 2
    assert [each["text"] for each in strip["layout"]["annotations"]].count("<b>9</b>") == 2


def test_one_visitors_changes_never_reach_anothers_example(client):
    first, second = (Visitor(client, "example:cat", seed="5", views="8") for _ in range(2))
    assert "figures" in first.run().scene()
    assert "figures" not in second.scene()


def test_only_the_default_backbone_and_the_latest_stay_loaded(monkeypatch):
    class Loaded:
        def __init__(self, name, *others):
            self.name = name
            alive.add(self)

    alive, host = weakref.WeakSet(), Host()
    monkeypatch.setattr(loading, "_loaded", {})
    monkeypatch.setattr(loading, "_build", Loaded)
    for name in loading.OPENAI_MODELS:
        finish(host.engine(name, None))
    assert {model.name for model in alive} == {"ViT-B-16", "RN50"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source": "a guess"}, "missing"),
        ({"source": str(PHOTOS / "chelsea.png")}, "missing"),
        ({"source": "example:../photos/chelsea"}, "missing"),
        ({"coop": str(PHOTOS / "chelsea.png")}, "missing"),
        ({"coop": "example:cat"}, "wrong kind"),
        ({"source": "result:0"}, "without --results"),
        ({"settings": {"model": "ViT-B-16:/tmp/weights.pt"}}, "The model must be one of"),
        ({"settings": {"tnt_steps": "201"}}, "from 1 to 200"),
        ({"settings": {"views": "513"}}, "from 8 to 512"),
        ({"settings": 3}, "did not understand"),
    ],
)
def test_a_client_cannot_name_a_path_or_model_or_pass_a_limit(client, change, message):
    visitor = Visitor(client, "example:cat")
    visitor.question |= change
    for path in ("scene", f"jobs/{visitor.id}/start", "export?name=run.ttarun"):
        response = visitor.post(path)
        assert (response.is_client_error, message in response.text) == (True, True)


def test_a_large_upload_is_refused_before_it_is_read(client):
    photo, classes = (f"/tta/files/{kind}/{'0' * 32}" for kind in ("photo", "classes"))
    assert "100 MB" in client.post(photo, headers={"content-length": "100000001"}).json()["error"]
    assert "10 MB" in client.post(classes, content=(b"x" * 10**6 for _ in range(11))).json()["error"]


def test_a_file_needs_a_secret_and_goes_on_request(client):
    Image.new("RGB", (9, 9)).save(photo := BytesIO(), "PNG")
    assert client.post("/tta/files/photo/1", content=photo.getvalue()).is_client_error
    visitor, other = Visitor(client), Visitor(client)
    assert client.post("/tta/forget", json=[""]).is_client_error
    client.post("/tta/forget", json=[visitor.question["source"]])
    assert [each.post("scene").status_code for each in (visitor, other)] == [409, 200]


@pytest.mark.parametrize(
    ("change", "what"),
    [
        ({"views": "129"}, "views"),
        ({"tnt_steps": "21"}, "TNT steps"),
        ({"ensemble": "on"}, "classes with the 80 templates"),
    ],
)
def test_a_space_has_lower_limits(client, service, change, what):
    visitor, service.host.is_space = Visitor(client, "example:cat", **change).set("tnt"), True
    assert f"{what}. For more" in visitor.post(f"jobs/{visitor.id}/start").json()["error"]


def test_the_store_forgets_the_old_and_the_least_used():
    now = [0]
    store = Store(max_bytes=10_000_000, clock=lambda: now[0])
    for key in "ab":
        store.put(key, Source(Image.new("RGB", (1000, 1000))))
    assert store.get("a")
    store.put("c", Source(Image.new("RGB", (1000, 1000))))
    assert [bool(store.get(key)) for key in "abc"] == [True, False, True]
    now[0] += 60 * KEPT_MINUTES + 1
    store.tidy()
    assert not store.get("a")
