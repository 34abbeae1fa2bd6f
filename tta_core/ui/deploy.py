"""Uploads this checkout as a Hugging Face Space."""

from pathlib import Path

from tta_core.errors import InputError, TTAError

ROOT = Path(__file__).parents[2]
HARDWARE = {"cpu": "cpu-basic", "zerogpu": "zero-a10g"}
# Named one by one, so that nothing else lying in the checkout is published.
FILES = (
    *("README.md", "LICENSE", "app.py", "requirements.txt", "packages.txt", "docs/*.md"),
    *("assets/CREDITS.md", "assets/examples/examples.toml", "assets/readme/*"),
    *(f"tta_core/*.{suffix}" for suffix in ("py", "js", "css", "html", "svg", "toml")),
)
_ADVICE = {  # by HTTP status
    401: "Log in with `hf auth login`. ",
    402: "That hardware needs a paid plan on this account. Try another --hardware. ",
    403: "Your token may not write there. Check the name, and the token's rights. ",
}


def deploy(space: str, hardware: str, *, private: bool) -> str:
    """Returns the Space's address. The hardware and privacy apply only when the Space is first made."""
    from huggingface_hub import HfApi, SpaceHardware

    from tta_core.ui.examples import EXAMPLES

    if not (ROOT / "app.py").is_file() or not (ROOT / "packages.txt").is_file():
        raise InputError("Deploy from a checkout of TTA Explorer. An installed package lacks the Space's files.")
    runs = [f"assets/examples/{example.path.name}" for example in EXAMPLES.values()]
    try:
        hub = HfApi()
        made = hub.create_repo(
            space,
            repo_type="space",
            space_sdk="gradio",
            space_hardware=SpaceHardware(HARDWARE[hardware]),
            private=private,
            exist_ok=True,
        )
        hub.upload_folder(repo_id=made.repo_id, repo_type="space", folder_path=ROOT, allow_patterns=[*FILES, *runs])
    except Exception as error:  # the hub and its HTTP client each have errors of their own
        status = getattr(getattr(error, "response", None), "status_code", 0)
        raise TTAError(
            f"Could not upload to {space}. {_ADVICE.get(status, '')}{' '.join(str(error).split())}"
        ) from error
    return str(made)
