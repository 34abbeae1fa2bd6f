"""Uploads this checkout as a Hugging Face Space."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tta_core.errors import InputError, TTAError

ROOT = Path(__file__).parents[2]
HARDWARE = {"cpu": "cpu-basic", "zerogpu": "zero-a10g"}
# Named one by one, so that nothing else lying in the checkout is published.
FILES = (
    *("README.md", "LICENSE", "app.py", "requirements.txt", "packages.txt", "docs/*.md"),
    *("assets/CREDITS.md", "assets/examples/examples.toml", "assets/examples/measured.json", "assets/readme/*"),
    *(f"tta_core/*.{suffix}" for suffix in ("py", "js", "css", "html", "svg", "toml")),
)
_ADVICE = {  # by HTTP status
    401: "Log in with `hf auth login`. ",
    402: "That hardware needs a paid plan on this account. Try another --hardware, or --static. ",
    403: "Your token may not write there. Check the name, and the token's rights. ",
}


def deploy(space: str, hardware: str, *, private: bool) -> str:
    """Returns the Space's address. The hardware and privacy apply only when the Space is first made."""
    from huggingface_hub import SpaceHardware

    from tta_core.ui.examples import EXAMPLES

    if not (ROOT / "app.py").is_file() or not (ROOT / "packages.txt").is_file():
        raise InputError("Deploy from a checkout of TTA Explorer. An installed package lacks the Space's files.")
    runs = [f"assets/examples/{example.path.name}" for example in EXAMPLES.values()]
    making = {"space_sdk": "gradio", "space_hardware": SpaceHardware(HARDWARE[hardware]), "private": private}
    return _upload(space, making, folder_path=ROOT, allow_patterns=[*FILES, *runs])


def deploy_static(space: str, runs: list[str], *, private: bool) -> str:
    """The site that needs no server, which any account can host."""
    from tta_core.ui.site import write_site

    with TemporaryDirectory() as folder:
        write_site(folder, runs)
        (Path(folder) / "README.md").write_text("---\ntitle: TTA Explorer\nsdk: static\nlicense: mit\n---\n")
        return _upload(space, {"space_sdk": "static", "private": private}, folder_path=folder, delete_patterns="data/*")


def _upload(space: str, making: dict[str, Any], **files: Any) -> str:
    from huggingface_hub import HfApi

    try:
        hub = HfApi()
        made = hub.create_repo(space, repo_type="space", exist_ok=True, **making)
        hub.upload_folder(repo_id=made.repo_id, repo_type="space", **files)
    except Exception as error:  # the hub and its HTTP client each have errors of their own
        status = getattr(getattr(error, "response", None), "status_code", 0)
        raise TTAError(
            f"Could not upload to {space}. {_ADVICE.get(status, '')}{' '.join(str(error).split())}"
        ) from error
    return str(made)
