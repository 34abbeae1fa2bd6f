"""CoOp (Zhou et al., 2022): context vectors learnt from a few labelled images, by cross-entropy."""

import random
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from tta_core.arguments import checked
from tta_core.inputs.class_lists import ClassSource
from tta_core.inputs.classes import class_names, prompts
from tta_core.inputs.datasets import LabelledFolder
from tta_core.inputs.folders import read_folder
from tta_core.inputs.images import at_working_size, load_image
from tta_core.inputs.limits import FilePath
from tta_core.inputs.prompt_file import MAX_VECTORS, Prompt, pack_prompt
from tta_core.model.device import Device, memory_errors, using
from tta_core.model.loading import DEFAULT_MODEL
from tta_core.progress import OnProgress, Progress, finish
from tta_core.run.pipeline import load_engine
from tta_core.run.recipe import PromptSettings
from tta_core.settings import Settings, setting
from tta_core.storage import write_for_user
from tta_core.views import ViewSettings, draw_views, render_views

if TYPE_CHECKING:
    from tta_core.model.clip import Model

BATCH = 32
VIEWS_PER_IMAGE = 4  # encoded once; CoOp's code draws a new crop every epoch, which a CPU cannot afford


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(Settings):
    vectors: int = setting(
        4, "Vectors", "4 start from “a photo of a”; any other number, from noise.", limits=(1, MAX_VECTORS)
    )
    shots: int = setting(16, "Shots", "Images a class to train on. The rest are held out and scored.", limits=(1, 1000))
    epochs: int = setting(20, "Epochs", "Passes over the training images.", limits=(1, 1000))
    seed: int = setting(0, "Seed", "Chooses the training images, their crops and their order.", limits=(0, 2**32 - 1))


@checked
@memory_errors()
def train_prompt(
    folder: FilePath | LabelledFolder,
    out: FilePath,
    *,
    model: "str | Model" = DEFAULT_MODEL,
    precision: str = "auto",
    device: Device = None,
    classes: ClassSource | None = None,
    on_progress: OnProgress = lambda progress: None,
    **options: int,
) -> dict[str, Any]:
    """Writes the prompt, and returns the loss and accuracy with it and with the hand-written one."""
    settings = TrainingSettings(**options)
    data = folder if isinstance(folder, LabelledFolder) else read_folder(folder, classes, "train")
    clip = load_engine(model, None, precision, device, on_progress).model
    with using(clip.device):
        return _train(data, out, clip, settings, on_progress)


def _train(
    data: LabelledFolder, out: FilePath, clip: "Model", settings: TrainingSettings, on_progress: OnProgress
) -> dict[str, Any]:
    generator, names = random.Random(settings.seed), class_names(data.classes)
    by_class = defaultdict(list)
    for image in generator.sample(list(data.images), len(data.images)):
        by_class[data.images[image]].append(image)
    training = [image for images in by_class.values() for image in images[: settings.shots]]
    held_out = [image for images in by_class.values() for image in images[settings.shots : 2 * settings.shots]]

    def encoded(images: list[str], count: int, stage: str) -> tuple[Tensor, Tensor]:
        rows = []
        for done, image in enumerate(images):
            on_progress(Progress(stage, done, len(images)))
            photo = at_working_size(load_image(data.root / image))
            mild = ViewSettings(seed=generator.getrandbits(32), smallest_crop=0.5)
            views = draw_views(photo.size, mild, preprocessing=clip.preprocessing)[:count]
            rows.append(clip.encode_images(render_views(photo, views, clip.resolution)))
        return torch.stack(rows), torch.tensor([data.images[image] for image in images], device=clip.device)

    def loss(f: Tensor, labels: Tensor, classes: Tensor) -> Tensor:
        return cross_entropy(clip.logit_scale * f @ classes.T, labels)

    words = clip.soft_prompt(names, PromptSettings.template).context
    noise = 0.02 * torch.randn(settings.vectors, words.shape[1], generator=torch.Generator().manual_seed(settings.seed))
    context = (words if settings.vectors == len(words) else noise).to(clip.device).clone()
    prompt = clip.soft_prompt(names, PromptSettings.template, context)
    f, labels = encoded(training, VIEWS_PER_IMAGE, "Encoding the training images")
    optimiser = torch.optim.SGD([context], lr=0.002, momentum=0.9, weight_decay=5e-4)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.epochs)
    for epoch in range(settings.epochs):
        on_progress(Progress("Training", epoch, settings.epochs))
        for batch in torch.tensor(generator.sample(range(len(f)), len(f))).split(BATCH):
            views = torch.tensor(generator.choices(range(VIEWS_PER_IMAGE), k=len(batch)))
            classes = finish(prompt.encode(context))
            context.grad = finish(prompt.gradient(context, classes, partial(loss, f[batch, views], labels[batch])))
            optimiser.step()
        schedule.step()
    write_for_user(out, pack_prompt(Prompt(context, clip.start_token, clip.name)))

    candidates = {
        "template": clip.encode_texts(prompts(names, PromptSettings.template)),
        "learnt": finish(prompt.encode(context)),
    }
    sets = {"training": (f, labels)} | (
        {"held_out": encoded(held_out, 1, "Encoding the held-out images")} if held_out else {}
    )
    return {
        part: {"images": len(truth)}
        | {
            name: {
                "loss": loss(x[:, 0], truth, t).item(),
                "top1": 100 * ((x[:, 0] @ t.T).argmax(1) == truth).float().mean().item(),
            }
            for name, t in candidates.items()
        }
        for part, (x, truth) in sets.items()
    }
