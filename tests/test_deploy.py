import base64
import http.server
import json
import os
import subprocess
import sys
import threading
from functools import partial
from unittest import mock

import gradio
import open_clip
import pytest
import yaml
from huggingface_hub import HfApi

from tests.conftest import ROOT
from tta_core import TTAError
from tta_core.model.loading import OPENAI_MODELS, WEIGHTS_FILE
from tta_core.ui.deploy import deploy


def test_the_front_matter_makes_a_valid_space():
    card = yaml.safe_load((ROOT / "README.md").read_text().split("---\n")[1])
    assert (card["sdk"], card["app_file"], card["python_version"]) == ("gradio", "app.py", "3.12")
    assert card["sdk_version"].split(".")[0] == gradio.__version__.split(".")[0]
    assert len(card["short_description"]) <= 60
    assert card["preload_from_hub"] == [f"{weights.repository} {WEIGHTS_FILE}" for weights in OPENAI_MODELS.values()]
    for name, weights in OPENAI_MODELS.items():
        assert open_clip.get_pretrained_cfg(f"{name}-quickgelu", "openai")["hf_hub"] == f"{weights.repository}/"


class Hub(http.server.BaseHTTPRequestHandler):
    """As much of the Hub's interface as an upload uses."""

    def do_POST(self):
        body, address = (
            self.rfile.read(int(self.headers["Content-Length"])),
            f"http://127.0.0.1:{self.server.server_port}",
        )
        answer = {}
        if self.path.endswith("/repos/create"):
            self.server.created = json.loads(body)
            answer = {"url": f"{address}/spaces/me/tta"}
        elif "/preupload/" in self.path:
            answer = {
                "files": [
                    {"path": each["path"], "uploadMode": "regular", "shouldIgnore": False}
                    for each in json.loads(body)["files"]
                ]
            }
        elif "/commit/" in self.path:
            entries = [entry["value"] for entry in map(json.loads, body.splitlines()) if entry["key"] == "file"]
            self.server.files |= {entry["path"]: base64.b64decode(entry["content"]) for entry in entries}
            answer = {"commitUrl": f"{address}/spaces/me/tta/commit/1", "commitOid": "1"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


@pytest.mark.parametrize(("status", "advice"), [(402, "needs a paid plan"), (401, "hf auth login"), (500, "500")])
def test_a_refusal_is_put_down_to_its_cause(status, advice):
    class Refuse(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(status)

        def do_GET(self):
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Refuse) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        api = partial(HfApi, endpoint=f"http://127.0.0.1:{hub.server_port}", token="made-up")
        with mock.patch("huggingface_hub.HfApi", api), pytest.raises(TTAError, match=advice) as refusal:
            deploy("me/tta", "cpu", private=False)
        hub.shutdown()
    assert ("hf auth login" in str(refusal.value)) == (status == 401)


def test_one_command_uploads_a_complete_app_and_nothing_else(tmp_path):
    private = ROOT / "my-private-photo.ttarun"
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.files = {}
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = os.environ | {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_TOKEN": "made-up",
            "HF_HUB_DISABLE_XET": "1",
        }
        try:
            private.write_text("private")
            printed = subprocess.check_output([sys.executable, ROOT / "app.py", "deploy", "me/tta"], env=env, text=True)
        finally:
            private.unlink()
            hub.shutdown()
    assert printed.strip().endswith("/spaces/me/tta")
    assert {"type": "space", "sdk": "gradio", "hardware": "zero-a10g"}.items() <= hub.created.items()
    assert {"README.md", "requirements.txt", "packages.txt"} <= hub.files.keys()
    assert [
        name for name in hub.files if "private" in name or name.startswith((".", "tests")) or name.endswith(".pyc")
    ] == []
    for name, content in hub.files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    build = "from tta_core.ui import app as a; a.build(a.Service(a.Host())); print(a.__file__)"
    assert subprocess.check_output([sys.executable, "-c", build], cwd=tmp_path, text=True).startswith(str(tmp_path))
