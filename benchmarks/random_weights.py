"""Random weights in place of OpenAI's, for a machine that cannot download them. The encoders take just as long."""

import math
from pathlib import Path

import open_clip
from huggingface_hub.file_download import repo_folder_name
from safetensors.torch import save_file

from tta_core.model.loading import OPENAI_MODELS, WEIGHTS_FILE

_REVISION = "0" * 40


def random_hub(cache: Path) -> dict[str, str]:
    """Fills a Hugging Face cache, and returns the environment in which every interface loads from it."""
    for name, weights in OPENAI_MODELS.items():
        folder = cache / repo_folder_name(repo_id=weights.repository, repo_type="model")
        (folder / "snapshots" / _REVISION).mkdir(parents=True)
        (folder / "refs").mkdir()
        (folder / "refs/main").write_text(_REVISION)
        clip = open_clip.CLIP(**open_clip.get_model_config(name), init_logit_scale=math.log(100))
        save_file(clip.state_dict(), folder / "snapshots" / _REVISION / WEIGHTS_FILE)
    return {"HF_HUB_CACHE": str(cache), "HF_HUB_OFFLINE": "1"}
