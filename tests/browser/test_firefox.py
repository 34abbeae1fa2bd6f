"""The main job in the installed Firefox, through Mozilla's own driver. Playwright drives only its own build."""

import shutil
import socket
import subprocess
import time

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from benchmarks.harness import SETTLED
from tests.conftest import CLASSES, PHOTOS
from tta_core import explore

pytestmark = pytest.mark.browser


@pytest.fixture
def firefox(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # With no name lookups, Firefox's own background requests go nowhere.
    (tmp_path / "user.js").write_text(
        f'user_pref("marionette.port", {port});\nuser_pref("network.dns.disabled", true);'
    )
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    with subprocess.Popen([program, "--headless", "--marionette", "--profile", tmp_path]) as process:
        try:
            driver = Marionette("127.0.0.1", port)
            driver.raise_for_port(60)
            driver.start_session()
            driver.set_window_rect(width=1440, height=1000)
            yield driver
        finally:
            process.terminate()


def test_the_main_job_and_a_reload(firefox, tiny_server, tiny_name):
    def evaluate(expression):
        return firefox.execute_script(f"return {expression}", sandbox=None)

    def until(expression):
        Wait(firefox, timeout=240).until(lambda driver: evaluate(f"Boolean({expression} && ({SETTLED})())"))
        time.sleep(0.2)

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def data(panel):
        return f"document.querySelector('[data-figure={panel}]')?.data"

    firefox.navigate(tiny_server.url)
    until(data("map"))
    evaluate("document.querySelector('[data-file=photo]').hidden = false")
    find("[data-file=photo]").send_keys(str(PHOTOS / "coffee.png"))
    until("TTA.page.state.shown.question.source.name === 'coffee.png'")
    find("[data-set=more][value=settings]").click()
    find("[data-fold=classes] summary").click()
    find("[name=classes]").send_keys(", ".join(CLASSES))
    find("[data-use-classes]").click()
    until("TTA.page.state.shown.about.classes === '8'")
    find("body").send_keys(Keys.END)
    until("true")
    expected = explore(PHOTOS / "coffee.png", classes=CLASSES, model=tiny_name).top("mta")[0]["score"]
    assert max(evaluate(f"{data('classes')}.find(({{ uid }}) => uid === 'now').x")) == pytest.approx(expected, abs=2e-3)

    find("[data-set=more][value=views]").click()
    find("[data-set=tab][value=tnt]").click()
    until(f"{data('loss')}?.[0].y.length === 11")
    assert evaluate("[...document.querySelectorAll('.pairs img')].filter((image) => image.naturalWidth).length") == 12
    firefox.execute_script(
        "TTA.page.server.post('forget', { body: JSON.stringify([...TTA.page.files.inMemory.keys()]) })", sandbox=None
    )
    firefox.refresh()
    until(f"{data('loss')}?.[0].y.length === 11 && TTA.page.state.shown.question.source.name === 'coffee.png'")
    assert find("[data-title]").text == "coffee.png"
