"""The endpoints, through the real `gradio_client` and a real server."""

import http.client
import http.server
import json
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError

from tests.conftest import CLASSES, PHOTOS
from tests.own_methods import Sharpen
from tta_core import load_run
from tta_core.cli import main
from tta_core.inputs.limits import MAX_IMAGE_BYTES
from tta_core.model.clip import Model
from tta_core.ui import app
from tta_core.ui.queues import MAX_WAITING

CAT = PHOTOS / "chelsea.png"
SMALL = {"classes": "\n".join(CLASSES), "settings": {"views": 16}}


@pytest.fixture(scope="module")
def service(tiny_name):
    return app.service_for(app.offered([Sharpen], {}), model=tiny_name, precision="float32")


@pytest.fixture(scope="module")
def gradio_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(folder := tmp_path_factory.mktemp("gradio")))
        yield folder


@pytest.fixture(scope="module")
def url(service, gradio_folder):
    blocks = app.listen(service, "127.0.0.1", None, None, share=False)
    yield blocks.local_url
    blocks.close(verbose=False)


@pytest.fixture(scope="module")
def client(url, tmp_path_factory):
    client = Client(url, verbose=False, analytics_enabled=False, download_files=tmp_path_factory.mktemp("downloads"))
    yield client
    client.close()


@pytest.fixture(autouse=True)
def _nothing_is_kept(service, gradio_folder):
    yield
    assert service.sources.store._entries == {}
    assert [path for path in gradio_folder.rglob("*") if path.is_file()] == []


def classify(client, image=None, **arguments):
    return client.predict(handle_file(CAT) if image is None else image, api_name="/classify", **SMALL | arguments)


def by_hand(url, *data):
    """As curl would call it. Gradio's client would upload a path, and not send it."""
    return httpx.post(f"{url}gradio_api/api/classify", json={"data": [*data, None, None, None][:4]}).json()


def rounded(summary):
    return json.loads(json.dumps(summary), parse_float=lambda text: round(float(text), 3))


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_client_sees_two_endpoints_that_need_only_an_image(client):
    endpoints = client.view_api(return_format="dict")["named_endpoints"]
    assert list(endpoints) == ["/classify", "/run"]
    for endpoint in endpoints.values():
        optional = {each["parameter_name"]: each["parameter_has_default"] for each in endpoint["parameters"]}
        assert optional == {"image": False, "classes": True, "methods": True, "settings": True}
    answer = client.predict(handle_file(CAT), api_name="/classify")
    assert (answer["settings"]["classes"], list(answer["results"])) == ("imagenet", ["zero-shot", "meanshift", "mta"])


@pytest.mark.parametrize(
    ("methods", "settings"),
    [
        (["mta", "tnt"], {"mta_lambda_affinity": 1.5, "tnt_steps": 2, "seeds": 2, "true_class": "cat"}),
        (["zero"], {"flip": False, "left_out": [3, 7], "seed": "5"}),
    ],
)
def test_classify_returns_what_the_command_prints(client, tiny_name, tmp_path, capsys, methods, settings):
    (tmp_path / "classes.txt").write_text(SMALL["classes"])
    flags = [f"--method={name}" for name in methods]
    as_text = {"flip": "off", "left_out": "3,7"}
    flags += [f"--{name.replace('_', '-')}={as_text.get(name, value)}" for name, value in settings.items()]
    flags += [f"--model={tiny_name}", "--precision=float32", "--views=16", f"--classes={tmp_path / 'classes.txt'}"]
    assert main(["run", str(CAT), "--json", *flags]) == 0
    answer = classify(client, methods=methods, settings=settings | {"views": 16})
    assert answer["settings"].pop("sharpen_rounds") == Sharpen().rounds  # this server offers it
    assert rounded(answer) == rounded(json.loads(capsys.readouterr().out))


def test_run_returns_the_run_file(client):
    path = Path(client.predict(handle_file(CAT), methods=["sharpen"], api_name="/run", **SMALL))
    assert path.suffix == ".ttarun"
    run, answer = load_run(path), classify(client, methods=["sharpen"])
    assert (list(run.traces), len(run.views)) == (["zero-shot", "sharpen"], 16)
    assert rounded(run.summary()["results"]) == rounded(answer["results"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": handle_file(__file__)}, "test_api.py is not an image"),
        ({"image": str(CAT)}, "handle_file"),
        ({"classes": "cat"}, "two"),
        ({"classes": CLASSES}, "classes must be text"),
        ({"methods": "mta"}, "methods must be a list"),
        ({"methods": ["own_methods.py:Sharpen"]}, "Unknown method"),
        ({"methods": ["tda"]}, "only `evaluate`"),
        ({"settings": [1]}, "settings must be a dict"),
        ({"settings": {"views": 3}}, "from 8 to 512"),
        ({"settings": {"vews": 8}}, "Unknown setting 'vews'"),
        ({"settings": {"model": "local-dir:."}}, "The model must be one of"),
        ({"settings": {"true_class": "yak"}}, "not one of the classes"),
    ],
)
def test_bad_input_is_refused_in_words(client, arguments, message):
    with pytest.raises(AppError, match=message):
        classify(client, **arguments)


def test_a_space_has_its_limits_here_too(client, service, monkeypatch):
    monkeypatch.setattr(service.host, "is_space", True)
    with pytest.raises(AppError, match="at most 128 views"):
        classify(client, settings={"views": 129})


def test_no_address_is_fetched(client, url):
    asked = []

    class Photo(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Photo) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{other.server_port}/cat.png"
        with pytest.raises(AppError, match="fetches no address"):
            classify(client, handle_file(address))
        with pytest.raises(AppError, match="Unknown setting"):
            classify(client, settings={"anything": handle_file(address)})
        for route in ("file=", "file/", "proxy="):
            assert httpx.get(f"{url}gradio_api/{route}{address}").status_code == 404
        other.shutdown()
    assert asked == []


def test_no_path_is_read_even_in_gradios_own_folder(url, gradio_folder, tmp_path):
    for folder in (tmp_path, gradio_folder):
        (path := folder / "cat.png").write_bytes(CAT.read_bytes())
        assert "opens no path" in by_hand(url, handle_file(path))["error"]
        assert httpx.get(f"{url}gradio_api/file={path}").status_code == 404
        path.unlink()


def test_an_upload_serves_one_call_and_a_run_file_one_download(url):
    (name,) = httpx.post(f"{url}gradio_api/upload", files={"files": CAT.read_bytes()}).json()
    arguments = [{"path": name}, SMALL["classes"], [], SMALL["settings"]]
    (file,) = httpx.post(f"{url}gradio_api/api/run", json={"data": arguments}, timeout=300).json()["data"]
    assert "once for each call" in by_hand(url, *arguments)["error"]
    first, second = httpx.get(file["url"]), httpx.get(file["url"])
    assert (first.status_code, len(first.content), second.status_code) == (200, file["size"], 404)


def test_a_file_past_the_limit_is_refused_before_it_is_sent(client, url, tmp_path):
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(MAX_IMAGE_BYTES + 1)
    with pytest.raises(ValueError, match="exceeds the maximum file size"):
        classify(client, handle_file(tmp_path / "huge.png"))
    connection = http.client.HTTPConnection(httpx.URL(url).netloc.decode(), timeout=30)
    headers = {"Content-Type": "multipart/form-data; boundary=b", "Content-Length": str(2 * MAX_IMAGE_BYTES)}
    connection.request("POST", "/gradio_api/upload", headers=headers)
    answer = connection.getresponse()
    assert (answer.status, answer.read()) == (413, b"The image is larger than the limit of 100 MB.")
    connection.close()
    assert httpx.post(f"{url}gradio_api/upload", content=b"no form").status_code == 400


def test_a_call_waits_in_the_pages_queue_and_can_be_cancelled(client, service, monkeypatch):
    queue, encoded, levels = service.jobs._queue, [], Model.levels
    monkeypatch.setattr(Model, "levels", lambda *arguments: encoded.append(1) or levels(*arguments))
    with ExitStack() as visitors:
        visitors.enter_context(queue.place())
        first, second = (client.submit(handle_file(CAT), api_name="/classify", **SMALL) for _ in range(2))
        until(lambda: len(queue._people) == 3)
        for _ in range(MAX_WAITING - 2):
            visitors.enter_context(queue.place())
        with pytest.raises(AppError, match="The server is busy"):
            classify(client)
        assert encoded == []
    assert "mta" in first.result(60)["results"]
    assert rounded(second.result(60)) == rounded(first.result())

    with queue.place():
        cancelled = client.submit(handle_file(CAT), api_name="/classify", **SMALL)
        until(lambda: len(queue._people) == 2 and cancelled.communicator.event_id)
        cancelled.cancel()
        until(lambda: len(queue._people) == 1)
