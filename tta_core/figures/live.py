"""A figure that holds all its frames: plain Plotly data, in which any value may depend on the viewer's state.

`resolve` picks one frame in Python. player/script/scene.js does the same picking in the browser, and nothing more.
"""

import base64
import hashlib
import json
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

Figure = dict[str, Any]
State = Mapping[str, Any]


@dataclass(frozen=True)
class By:
    """`values[state[key]]`, and so on for each key. A position past the end means the last."""

    keys: tuple[str, ...]
    values: Sequence[Any] | Mapping[str, Any]


@dataclass(frozen=True)
class First:
    """The first `count` values: a path so far, without a copy of it for every step."""

    count: By
    values: Sequence[Any] | By


@dataclass(frozen=True)
class Asset:
    """A large value that is made only when it is needed, and sent to a browser only once."""

    id: str
    make: Callable[[], Any]
    can_wait: bool = False  # a page with a server asks for it when it comes to it


def by(keys: str, values: Sequence[Any] | Mapping[str, Any]) -> By:
    return By(tuple(keys.split()), values)


def resolve(node: Any, state: State) -> Any:
    match node:
        case By(keys, values):
            picked: Any = values
            for key in keys:
                picked = picked[state[key] if isinstance(picked, Mapping) else min(state[key], len(picked) - 1)]
            return resolve(picked, state)
        case First(count, values):
            return resolve(values, state)[: resolve(count, state)]
        case Asset():
            return node.make()
        case dict():
            return {key: resolve(value, state) for key, value in node.items()}
        case list() | tuple():
            return [resolve(value, state) for value in node]
    return node


def to_json(scene: Any, already_sent: Container[str] = (), *, defer: bool = False) -> str:
    """`{"scene": …, "assets": …}` for the player."""
    assets: dict[str, Any] = {}

    def encode(node: By | First | Asset) -> dict[str, Any]:
        match node:
            case By(keys, values):
                return {"$by": keys, "values": values}
            case First(count, values):
                return {"$first": count, "values": values}
        if node.id not in already_sent and node.id not in assets and not (defer and node.can_wait):
            assets[node.id] = node.make()
        return {"$asset": node.id}

    body = json.dumps(scene, default=encode, separators=(",", ":"), allow_nan=False)
    return f'{{"scene":{body},"assets":{json.dumps(assets)}}}'


def rounded(values: ArrayLike, decimals: int = 4) -> Any:
    return np.asarray(values, dtype=np.float64).round(decimals).tolist()


def significant(values: ArrayLike, digits: int = 4) -> Any:
    exact = np.asarray(values, dtype=np.float64)
    exact = np.where(np.abs(exact) < 1e-18, 0, exact)  # smaller ones would not round to short decimals
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.where(exact == 0, 1, np.abs(exact)))))
    return (np.round(exact * scale) / scale).tolist()


def digest(*parts: object) -> str:
    """An id for an asset, from what it is made of."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(np.ascontiguousarray(part).data if hasattr(part, "__array__") else repr(part).encode())
    return hashed.hexdigest()[:16]


def data_uri(image: Image.Image, kind: str = "png") -> str:
    packed = BytesIO()
    image.save(packed, kind, quality=88, compress_level=2)
    return f"data:image/{kind};base64,{base64.b64encode(packed.getvalue()).decode()}"
