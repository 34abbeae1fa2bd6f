"""The run file: a ZIP of JSON, PNG and safetensors, with no pickle. docs/run-file.md describes it."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any

import safetensors.torch
import torch
from PIL import Image
from pydantic import Field, TypeAdapter, ValidationError
from safetensors import SafetensorError
from torch import Tensor

from tta_core.arguments import checked
from tta_core.edits import Edits
from tta_core.errors import InputError, MethodError
from tta_core.evidence import Evidence
from tta_core.inputs.classes import IMAGENET, Classes, index_of
from tta_core.inputs.images import decode_image, png_of
from tta_core.inputs.limits import MAX_CLASSES, MAX_RUN_BYTES, MEGABYTE, FilePath, read_file
from tta_core.inputs.prompt_file import decode_prompt, pack_prompt
from tta_core.methods.base import Method
from tta_core.methods.built_in import BUILT_IN, TRACE_KINDS
from tta_core.methods.common import Embeddings, top_classes
from tta_core.methods.roster import Roster
from tta_core.methods.stored import Description, StoredMethod
from tta_core.methods.traces import Trace
from tta_core.projection import Layouts
from tta_core.run.attachments import extra_view
from tta_core.run.recipe import Attachment, Recipe
from tta_core.run.record import Provenance, Repeat, Run
from tta_core.storage import write_for_user
from tta_core.viewpoint import Viewpoint
from tta_core.views import MAX_VIEWS, View, ViewSettings

FORMAT = "tta-explorer-run"
VERSION = 2
SUFFIX = ".ttarun"
EVIDENCE_CLASSES = 16
_SPECS = Recipe().specs
_DAMAGE = (zipfile.BadZipFile, zlib.error, SafetensorError, EOFError, OSError, RuntimeError)
_NONSENSE = (MethodError, ValueError, ArithmeticError, LookupError, TypeError, AttributeError)


@checked
def save_run(run: Run, path: FilePath) -> None:
    """Write the run atomically. Waits for UMAP, so that the file always holds its map."""
    write_for_user(path, pack_run(run))


@checked
def load_run(path: FilePath) -> Run:
    """Open a saved run. Needs neither the model nor UMAP."""
    return unpack_run(read_file(path, MAX_RUN_BYTES), Path(path).name)


def load_photo(path: FilePath) -> Image.Image:
    """Only the photo of a run that is known to be whole."""
    with zipfile.ZipFile(path) as archive:
        return decode_image(_member(archive, "image.png"), "image.png")


def pack_run(run: Run) -> bytes:
    tensors = {
        "view_embeddings": run.embeddings.views,
        "class_embeddings": run.embeddings.classes,
        "umap": torch.from_numpy(run.layout("umap")),
    }
    if run.embeddings.templates is not None:
        tensors["template_embeddings"] = run.embeddings.templates
    if run.patches:
        patches = run.patches.keeping(run.embeddings.classes[_leading_classes(run)])
        assert patches.kept is not None
        tensors |= {"evidence/shares": patches.shares, "evidence/classes": patches.kept}
    if run.unmarked_embeddings is not None:
        tensors["unmarked_embeddings"] = run.unmarked_embeddings
    tensors |= {f"ghosts/{name}": weights for name, weights in run.ghosts.items()}
    described = run.recipe.methods.describe([*run.traces, *(run.papers.traces if run.papers else ())])
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "provenance": asdict(run.provenance),
        "settings": {name: value for name, value in run.recipe.flat().items() if name in _SPECS},
        "methods": {name: asdict(each) for name, each in described.items()},
        "class_list": IMAGENET if run.recipe.classes == IMAGENET else "own",
        "class_names": run.class_names,
        "logit_scale": run.embeddings.logit_scale,
        "views": [asdict(view) for view in run.views],
        **_packed_results(run, tensors, ""),
    }
    if run.papers:
        manifest["papers"] = _packed_results(run.papers, tensors, "papers/")
    if run.viewpoint:
        manifest["viewpoint"] = asdict(run.viewpoint)
    own_storage = {name: tensor.clone(memory_format=torch.contiguous_format) for name, tensor in tensors.items()}
    members = {
        "run.json": json.dumps(manifest, ensure_ascii=False, indent=1).encode(),
        "tensors.safetensors": safetensors.torch.save(own_storage),
        "image.png": png_of(run.image),
    }
    if _is_altered(run.recipe):
        members["corrupted.png"] = png_of(run.photo)
    if run.recipe.coop:
        members["prompt.safetensors"] = run.recipe.coop.content
    members |= {f"extras/{place}.png": extra.content for place, extra in enumerate(run.recipe.extras)}
    if (size := sum(map(len, members.values()))) > MAX_RUN_BYTES - MEGABYTE:  # packing can add a little
        raise InputError(
            f"This run takes {size // MEGABYTE:,} MB, and a run file can hold {MAX_RUN_BYTES // MEGABYTE}. "
            "Use fewer steps, classes or extra images."
        )
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():  # a bare ZipInfo has a fixed date, so equal runs give equal files
            archive.writestr(
                zipfile.ZipInfo(name),
                content,
                zipfile.ZIP_DEFLATED,
                compresslevel=1 if len(content) > 50 * MEGABYTE else 4,
            )
    return packed.getvalue()


def _is_altered(recipe: Recipe) -> bool:
    return recipe.views.corruption != "none" or recipe.edits.has_marks


def _leading_classes(run: Run) -> list[int]:
    """Each method's best first, and then those that the views lean to."""
    scores = [trace.scores for trace in run.traces.values() if trace.finished]
    ranked = top_classes(torch.stack(scores), 5).T.flatten().tolist()
    named = [
        run.class_index(name) for name in (run.recipe.compare.true_class, *run.recipe.edits.added_names) if name.strip()
    ]
    leaning = top_classes(run.view_probabilities.amax(0), EVIDENCE_CLASSES).tolist()
    return list(dict.fromkeys([*ranked[: 2 * len(scores)], *named, *ranked, *leaning]))[:EVIDENCE_CLASSES]


def _packed_results(run: Run, tensors: dict[str, Tensor], prefix: str) -> dict[str, Any]:
    """Adds the arrays to `tensors`, and returns the rest."""
    tensors |= {f"{prefix}repeats/{place}": repeat.view_embeddings for place, repeat in enumerate(run.repeats)}
    traces = {name: {"kind": trace.KIND} for name, trace in run.traces.items() if trace.finished}
    for method, plain in traces.items():
        for name, value in vars(run.traces[method]).items():
            if isinstance(value, Tensor):
                tensors[f"{prefix}{method}/{name}"] = value
            elif value is not None:
                plain[name] = value
    return {
        "traces": traces,
        "repeats": [repeat.answers for repeat in run.repeats],
        "seconds": {name: round(run.seconds[name], 4) for name in traces if name in run.seconds},
    }


def unpack_run(content: bytes, name: str) -> Run:
    if not content.startswith(b"PK"):
        raise InputError(f"{name} is not a TTA Explorer run.")
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            manifest = json.loads(_member(archive, "run.json")) if "run.json" in archive.namelist() else {}
            if manifest.get("format") != FORMAT:
                refusal = "is not a TTA Explorer run"
            elif manifest["version"] > VERSION:
                refusal = f"is from a newer release (format {manifest['version']}). Upgrade TTA Explorer to open it"
            elif unknown := next(_unknown_parts(manifest), None):
                refusal = f"has {unknown}, which is unknown to this release. Upgrade TTA Explorer to open it"
            else:
                return _run(archive, manifest)
    except _TooLargeError:
        refusal = f"unpacks to more than the limit of {MAX_RUN_BYTES // MEGABYTE} MB"
    except (*_DAMAGE, *_NONSENSE) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"{name} is a damaged run file: {reason}.") from error
    raise InputError(f"{name} {refusal}.")


def _unknown_parts(manifest: dict[str, Any]) -> Iterator[str]:
    for name, value in manifest["settings"].items():
        if name not in _SPECS:
            yield f"the setting {name!r:.60}"
        elif (choices := _SPECS[name].choices) and isinstance(value, str) and value not in choices:
            yield f"the value {value!r:.60} for {name}"
    described = manifest.get("methods", {})
    built_in = {
        *manifest["traces"].keys() - described.keys(),
        *filter(None, (x["built_in"] for x in described.values())),
    }
    yield from (f"the method {name!r:.60}" for name in built_in - BUILT_IN.keys())
    kinds = {trace["kind"] for trace in manifest["traces"].values() if "kind" in trace}
    yield from (f"the kind of trace {kind!r:.60}" for kind in kinds - TRACE_KINDS.keys())


class _TooLargeError(Exception):
    pass


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if sum(member.file_size for member in archive.infolist()) > MAX_RUN_BYTES:
        raise _TooLargeError
    member = archive.getinfo(name)
    _require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), f"the compression of {name}")
    with archive.open(member) as file:
        return file.read(member.file_size)  # a bare read() would unpack past a false size


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} is wrong")


def _typed(kind: Any, manifest: dict[str, Any], key: str) -> Any:
    try:
        return TypeAdapter(kind).validate_python(manifest[key])
    except ValidationError as error:
        raise ValueError(f"“{key}” is wrong") from error


def _run(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> Run:
    json.dumps(manifest, ensure_ascii=False, allow_nan=False).encode()  # JSON can spell what is no text or number
    names = _typed(tuple[str, ...], manifest, "class_names")
    _require(2 <= len(names) <= MAX_CLASSES, "the class list")
    views = _typed(tuple[View, ...], manifest, "views")
    _require(len(views) <= MAX_VIEWS, "the list of views")
    if manifest["version"] == 1:
        views = tuple(view if view.augmix_seed is None else replace(view, augmix_kind="torchvision") for view in views)
    supplied = sum(view.kind == "supplied" for view in views)
    extras = tuple(
        extra_view(decode_image(_member(archive, f"extras/{place}.png"), "an extra image")) for place in range(supplied)
    )
    coop = None
    if "prompt.safetensors" in archive.namelist():
        coop = Attachment(pack_prompt(decode_prompt(_member(archive, "prompt.safetensors"), "its prompt")))
    added = Edits(added_classes=manifest["settings"].get("added_classes", "")).added_names
    classes: Classes = IMAGENET if manifest["class_list"] == IMAGENET else names[: len(names) - len(added)]
    methods = Roster.described(_typed(dict[str, Description], {"methods": {}} | manifest, "methods"))
    recipe = Recipe(classes=classes, coop=coop, methods=methods).changed(
        {"views": manifest["settings"].get("views", ViewSettings.views)}
    )
    recipe = replace(recipe, extras=extras).changed(manifest["settings"])
    if recipe.compare.true_class.strip():
        index_of(recipe.compare.true_class, names)
    provenance = _typed(Provenance, manifest, "provenance")
    _require(0 < provenance.resolution <= 1024, "the resolution")
    _require(0 < manifest["logit_scale"] <= 1e6, "the logit scale")

    photo = image = decode_image(_member(archive, "image.png"), "image.png")
    if _is_altered(recipe):
        photo = decode_image(_member(archive, "corrupted.png"), "corrupted.png")
    in_order = all(view.kind != "supplied" for view in views[: recipe.views.views])
    _require(len(views) == recipe.view_count and in_order and all(view.fits(photo.size) for view in views), "a view")

    tensors = safetensors.torch.load(_member(archive, "tensors.safetensors"))
    sizes = {"view": len(views), "class": len(names), "side": provenance.resolution}
    embeddings = Embeddings(
        _tensor(tensors, "view_embeddings", sizes, ("view", "feature")),
        _tensor(tensors, "class_embeddings", sizes, ("class", "feature")),
        float(manifest["logit_scale"]),
        _tensor(tensors, "template_embeddings", sizes, ("template", "class", "feature"))
        if recipe.is_ensemble
        else None,
        recipe.edits.order(len(views)),
    )
    fitted = sizes["fitted"] = sum(view.kind != "drawn" for view in views)
    umap = _tensor(tensors, "umap", sizes, ("view", 2))
    layouts = Layouts(embeddings.views[:fitted].numpy(), {recipe.map: umap[:fitted].numpy()})
    run = _with_extras(Run(image, photo, recipe, provenance, views, names, embeddings, {}, layouts), tensors, sizes)
    papers = None
    if "papers" in manifest:
        own = {name.removeprefix("papers/"): each for name, each in tensors.items() if name.startswith("papers/")}
        papers = _with_results(replace(run, recipe=recipe.at_papers_settings()), manifest["papers"], own, sizes)
    viewpoint = _typed(Viewpoint, manifest, "viewpoint") if "viewpoint" in manifest else None
    return replace(_with_results(run, manifest, tensors, sizes), papers=papers, viewpoint=viewpoint)


def _with_extras(run: Run, tensors: dict[str, Tensor], sizes: dict[str, int]) -> Run:
    if "evidence/shares" in tensors:
        shares = _tensor(tensors, "evidence/shares", sizes, ("view", "patch", "patch", "kept"))
        run = replace(run, patches=Evidence(shares, _tensor(tensors, "evidence/classes", sizes, ("kept", "feature"))))
    if "unmarked_embeddings" in tensors:
        run = replace(run, unmarked_embeddings=_tensor(tensors, "unmarked_embeddings", sizes, ("fitted", "feature")))
    ghosts = {
        name: _tensor(tensors, name, dict(sizes), ("step", "view")) for name in tensors if name.startswith("ghosts/")
    }
    return replace(run, ghosts={name.removeprefix("ghosts/"): weights for name, weights in ghosts.items()})


def _with_results(run: Run, results: dict[str, Any], tensors: dict[str, Tensor], sizes: dict[str, int]) -> Run:
    results = {"seconds": {}, "repeats": []} | results
    traces = {
        name: _trace(run.recipe.methods[name], results["traces"][name], tensors, dict(sizes))
        for name in run.recipe.methods.with_baselines(results["traces"])
    }
    answers = _typed(list[dict[str, Annotated[int, Field(ge=0, lt=len(run.class_names))]]], results, "repeats")
    repeats = tuple(
        Repeat(_tensor(tensors, f"repeats/{place}", sizes, ("view", "feature")), each)
        for place, each in enumerate(answers)
    )
    return replace(run, traces=traces, repeats=repeats, seconds=_typed(dict[str, float], results, "seconds"))


def _trace(method: Method, stored: dict[str, Any], tensors: dict[str, Tensor], sizes: dict[str, int]) -> Trace:
    """Format 1 does not record the kind."""
    plain = dict(stored)
    kind = TRACE_KINDS[plain.pop("kind", method.trace.KIND)]
    _require(kind is method.trace or isinstance(method, StoredMethod), f"the kind of {method.name}")
    arrays = {
        field.name: _tensor(tensors, f"{method.name}/{field.name}", sizes, **field.metadata)
        for field in fields(kind)
        if field.metadata and (field.default is not None or f"{method.name}/{field.name}" in tensors)
    }
    return kind(**plain, **arrays)


def _tensor(
    tensors: dict[str, Tensor],
    name: str,
    sizes: dict[str, int],
    axes: tuple[str | int, ...],
    indexes: str | int | None = None,
) -> Tensor:
    """The named tensor, if its shape and values are sound. The first to use an axis fixes its size in `sizes`."""
    tensor = tensors[name]
    expected = [
        sizes.setdefault(axis, size) if isinstance(axis, str) else axis
        for axis, size in zip(axes, tensor.shape, strict=False)
    ]
    _require(tensor.ndim == len(axes) and list(tensor.shape) == expected and tensor.numel(), f"the shape of {name}")
    if indexes:
        limit = sizes[indexes] if isinstance(indexes, str) else indexes
        _require(tensor.dtype == torch.int64 and tensor.min() >= 0 and tensor.max() < limit, f"an index in {name}")
    else:
        dtype = torch.float16 if name in ("template_embeddings", "evidence/shares") else torch.float32
        _require(tensor.dtype == dtype and tensor.isfinite().all(), f"a value in {name}")
    return tensor
