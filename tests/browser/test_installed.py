"""The package as a user installs it, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from benchmarks.harness import serving
from tests.browser.conftest import text
from tests.conftest import PHOTOS, ROOT

pytestmark = [pytest.mark.browser, pytest.mark.real]


def install(package, site):
    """Returns what is in the package."""
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile"]
    subprocess.run([*pip, "--target", site, package], check=True)
    return {path.relative_to(site): path.read_bytes() for path in site.glob("tta_core/**/*") if path.is_file()}


def test_a_wheel_and_git_install_the_same_app_which_serves_its_examples_and_classifies_a_photo(tmp_path, visit):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "node_modules", "*.egg-info", "__pycache__")
    )
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        subprocess.run(git + step, check=True)
    subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True)
    from_wheel = install(next((source / "dist").iterdir()), site)
    from_git = install(f"git+{source.as_uri()}", tmp_path / "from-git")
    assert from_wheel.items() ^ from_git.items() == set()
    shutil.rmtree(source)

    env, command = os.environ | {"PYTHONPATH": str(site)}, [str(site / "bin" / "tta-explorer")]
    where = "import tta_core.ui.examples as e; print(e.FOLDER)"
    assert subprocess.check_output([sys.executable, "-c", where], env=env, cwd=tmp_path, text=True).startswith(
        str(site)
    )
    printed = subprocess.check_output(
        [*command, "run", PHOTOS / "coffee.png", "--views", "8", "--json"], env=env, cwd=tmp_path
    )
    assert json.loads(printed)["results"]["mta"]["top"][0]["name"] == "espresso"
    with serving(command=command, env=env) as server:
        page = visit(server.url)
        assert page.locator("[data-example]").count() >= 6
        assert "llama" in text(page, "[data-figure=classes]")
