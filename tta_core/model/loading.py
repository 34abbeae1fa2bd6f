"""Finding, downloading and loading a model. open_clip takes seconds to import, so it waits until one is needed."""

import copyreg
import threading
from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import torch

from tta_core.arguments import checked
from tta_core.errors import InputError, ModelError, TTAError, first_line
from tta_core.inputs.limits import MEGABYTE
from tta_core.model import checkpoints
from tta_core.model.device import Device, choose_device, using, working_dtype
from tta_core.progress import Progress

if TYPE_CHECKING:
    from tta_core.model.clip import Model

DEFAULT_MODEL = "ViT-B-16"


class Weights(NamedTuple):
    repository: str  # where open_clip finds them
    megabytes: int


OPENAI_MODELS = {
    "ViT-B-16": Weights("timm/vit_base_patch16_clip_224.openai", 600),
    "ViT-B-32": Weights("timm/vit_base_patch32_clip_224.openai", 610),
    "ViT-L-14": Weights("timm/vit_large_patch14_clip_224.openai", 1710),
    "RN50": Weights("timm/resnet50_clip.openai", 410),
}
WEIGHTS_FILE = "open_clip_model.safetensors"
_LOADING = Progress("Loading the model")

_loaded: dict[tuple[str, torch.device, torch.dtype], "Model"] = {}
_one_load_at_a_time = threading.Lock()


@checked
def load_model(
    name: str = DEFAULT_MODEL,
    *,
    precision: str = "auto",
    device: Device = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> "Model":
    """One of `OPENAI_MODELS`, or any open_clip model as ARCH:PRETRAINED. A process loads each only once."""
    device = choose_device(device)
    key = name, device, working_dtype(device, precision, name)
    if key not in _loaded:
        with _one_load_at_a_time:
            model = _loaded[key] = _loaded.get(key) or _build(*key, on_progress)
            _loaded.setdefault((model.name, *key[1:]), model)  # it may have been recognised as another
    return _loaded[key]


def unload_model(name: str) -> None:
    """Its memory is freed once nothing else holds it."""
    for key in [key for key in list(_loaded) if key[0] == name]:
        _loaded.pop(key, None)


def needs_download(name: str) -> bool:
    is_loaded = any(key[0] == name for key in list(_loaded))  # ZeroGPU deletes the files once it has the weights
    return name in OPENAI_MODELS and not is_loaded and _cached_weights(name) is None


def _cached_weights(name: str) -> str | None:
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(OPENAI_MODELS[name].repository, WEIGHTS_FILE)
    return cached if isinstance(cached, str) else None


def _build(name: str, device: torch.device, dtype: torch.dtype, on_progress: Callable[[Progress], None]) -> "Model":
    architecture, _, weights = name.partition(":")
    if name not in OPENAI_MODELS and not weights:
        raise InputError(f"Unknown model {name!r}. Use {', '.join(OPENAI_MODELS)} or ARCH:PRETRAINED.")
    on_progress(_LOADING)
    import open_clip

    from tta_core.model.clip import Model

    copyreg.pickle(Model, _by_name)
    # Without QuickGELU, open_clip only warns, and runs OpenAI's weights through the wrong activation.
    if name in OPENAI_MODELS:
        architecture = f"{name}-quickgelu"
        weights = download(name, on_progress)
        on_progress(_LOADING)
    elif architecture in ("local-dir", "hf-hub"):  # these hold their own configuration
        architecture, weights = name, ""
    published = open_clip.get_pretrained_cfg(architecture, weights)
    is_checkpoint = not published and Path(weights).is_file()
    if is_checkpoint:
        checkpoints.check_unambiguous(architecture)

    def create(*, quick_gelu: bool) -> Any:
        with _SkipRandomWeights():
            return open_clip.create_model(
                architecture, weights or None, force_quick_gelu=quick_gelu, require_pretrained=True
            )

    try:
        clip = create(quick_gelu=published.get("quick_gelu", False))
        if is_checkpoint and checkpoints.is_openai(architecture, clip):
            name, clip = f"{architecture}-quickgelu:{weights}", create(quick_gelu=True)
        tokenizer = open_clip.get_tokenizer(architecture)
        with using(device):
            return Model(name, clip, tokenizer, device, dtype)
    except Exception as error:  # open_clip passes on whatever its many loaders raise
        raise ModelError(f"Could not load the model {name}: {first_line(error)}") from error


def _by_name(model: "Model") -> tuple[Any, ...]:
    """How a model is pickled. A forked worker has the weights already, so only the name travels."""
    return partial(load_model, model.name, precision=model.loaded_as, device=model.device), ()


class _SkipRandomWeights(torch.overrides.TorchFunctionMode):
    """The checkpoint overwrites every weight. Drawing them first costs seconds, and moves the global generator."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if getattr(func, "__name__", "") in ("normal_", "uniform_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        return (torch.zeros if func is torch.randn else func)(*args, **kwargs)


def download(name: str, on_progress: Callable[[Progress], None]) -> str:
    """The path of one of `OPENAI_MODELS`. The network is used only if it is not here yet."""
    return _cached_weights(name) or _download(name, on_progress)


def _download(name: str, on_progress: Callable[[Progress], None]) -> str:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    done = total = 0

    class Reporter(tqdm):  # type: ignore[misc]
        """Xet makes two, for the bytes received and the bytes written. Whichever is further on counts."""

        def __init__(self, *args: Any, **options: Any) -> None:
            nonlocal total
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)
            total = total or (self.total or 0) // MEGABYTE

        def update(self, n: float = 1) -> None:
            nonlocal done
            self.n += n
            done = max(done, int(self.n // MEGABYTE))
            on_progress(Progress("Downloading the model (MB)", min(done, total or done), total))

    repository = OPENAI_MODELS[name].repository
    try:
        return hf_hub_download(repository, WEIGHTS_FILE, tqdm_class=Reporter)
    except Exception as error:  # the hub, its HTTP client and the disk each have errors of their own
        raise ModelError(
            f"Could not download the model {name} from huggingface.co/{repository}. "
            f"Check the connection and the free disk space, then try again. ({first_line(error)})"
        ) from error


class BackgroundModel:
    """Loads a model in a thread, so that a page can open first and a waiting visitor can cancel."""

    def __init__(self, name: str = DEFAULT_MODEL, precision: str = "auto", device: Device = None) -> None:
        self.name, self.precision, self.device = name, precision, device
        self._progress = _LOADING
        self._attempt: Future[Model] | None = None

    def start(self) -> "Future[Model]":
        """Begin loading, or begin again if the last attempt failed."""
        if self._attempt is None or (self._attempt.done() and self._attempt.exception()):
            self._attempt = Future()
            threading.Thread(target=self._load, args=(self._attempt,), daemon=True).start()
        return self._attempt

    def waiting(self) -> Generator[Progress, None, "Model"]:
        attempt = self.start()
        while not attempt.done():
            yield self._progress
            wait([attempt], timeout=0.25)
        return attempt.result()

    def _load(self, attempt: "Future[Model]") -> None:
        def remember(progress: Progress) -> None:
            self._progress = progress

        try:
            attempt.set_result(
                load_model(self.name, precision=self.precision, device=self.device, on_progress=remember)
            )
        except Exception as error:
            attempt.set_exception(error if isinstance(error, TTAError) else ModelError(first_line(error)))
