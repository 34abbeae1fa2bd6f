"""What a bare checkpoint, given as ARCH:PATH, does not say about itself. open_clip would silently use its defaults."""

from typing import Any

import torch

from tta_core.errors import InputError

# The first biases of the text tower's last norm, in OpenAI's weights. Rounding and fine-tuning hardly move them.
_OPENAI_SIGNATURES = {
    "RN50": (-0.083, -0.156, -0.225, -0.411, -0.248, -0.049, -0.005, -0.229, -0.133, -0.161, -0.528, -0.130),
    "ViT-B-32": (0.182, 0.170, 0.089, 0.102, 0.840, -0.033, 0.135, 0.165, 0.225, 0.381, 0.315, 0.043),
    "ViT-B-16": (-0.069, 0.115, -0.028, -0.008, -0.390, -0.082, 0.055, -0.192, -0.332, -0.215, -0.121, -0.065),
    "ViT-L-14": (-0.310, 0.087, -0.178, -0.213, 0.010, -0.218, 0.027, -0.124, 0.113, -0.109, -0.217, -0.150),
}
_SAME_WEIGHTS = 0.1  # the distance from a signature, as a share of its length
_PREPROCESSING = ("mean", "std", "interpolation", "resize_mode")


def is_openai(architecture: str, clip: Any) -> bool:
    if architecture not in _OPENAI_SIGNATURES:
        return False
    signature = torch.tensor(_OPENAI_SIGNATURES[architecture])
    return bool(torch.dist(clip.ln_final.bias[: len(signature)], signature) < _SAME_WEIGHTS * signature.norm())


def check_unambiguous(architecture: str) -> None:
    """Refuses an architecture whose defaults fit none of the weights that are published for it."""
    import open_clip
    from open_clip.transform import PreprocessCfg

    tags = open_clip.list_pretrained_tags_by_model(architecture)
    published = [open_clip.get_pretrained_cfg(architecture, tag) for tag in tags]
    if not published or architecture in _OPENAI_SIGNATURES:
        return
    own_folder = "local-dir:FOLDER, with the checkpoint's open_clip_config.json"
    has_quick_gelu = open_clip.get_model_config(architecture).get("quick_gelu")
    if not has_quick_gelu and all(each.get("quick_gelu") for each in published):
        raise InputError(
            f"A checkpoint does not say its activation, and {architecture}'s published weights need QuickGELU. "
            f"Use {architecture}-quickgelu:PATH for those, or else {own_folder}."
        )
    defaults = vars(PreprocessCfg())
    if all(any(each.get(key, defaults[key]) != defaults[key] for key in _PREPROCESSING) for each in published):
        raise InputError(
            f"A checkpoint does not say how it resizes and normalises a photo, and {architecture}'s published weights "
            f"do not follow the defaults. Use {architecture}:{tags[0]}, or {own_folder}."
        )
