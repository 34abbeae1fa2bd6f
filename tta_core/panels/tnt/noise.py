"""TNT's noise: the tensor, its change since the start, its channels and its histogram."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from tta_core.figures import theme
from tta_core.figures.live import Asset, By, Figure, by, data_uri, digest, rounded
from tta_core.figures.theme import MUTED, SMALL_SIZE, font, hidden_axis, scatter
from tta_core.panels.focus import Focus
from tta_core.panels.panel import Panel, Rows
from tta_core.panels.tnt import TNT_RESULT, noise_at, tnt_of

Noise = NDArray[np.float32]
BINS = 33
CHANNELS = ("red", "green", "blue")
VISIBLE_NOISE = 1 / 8  # the amplified noise's bound, on a scale of 0 to 1
MAX_STEPS_SENT = 20  # a longer run's pictures go to the page as it needs them


def in_grey_levels(value: float) -> str:
    return f"{value * 255:.3g}/255"


def _bytes(values: Noise, limit: float) -> NDArray[np.uint8]:
    """−limit is black, 0 is mid-grey and +limit is white."""
    return (127.5 + 127.5 * values / limit).round().clip(0, 255).astype(np.uint8)


def _colour_picture(values: Noise, limit: float) -> str:
    return data_uri(Image.fromarray(_bytes(values, limit).transpose(1, 2, 0)))


def _series(focus: Focus, name: str, make: Callable[[Noise], str]) -> list[Asset]:
    """A picture for each step. The step's embeddings identify it, and are a fiftieth of the noise to digest."""
    settings, trace = tnt_of(focus)
    kind, is_long = digest(name, settings.tuning, focus.run.recipe.views.seed), settings.steps > MAX_STEPS_SENT
    return [
        Asset(f"{kind}-{step}-{digest(f)}", partial(make, noise), can_wait=is_long and step < trace.steps)
        for step, (noise, f) in enumerate(zip(trace.noise.numpy(), trace.selected_embeddings, strict=True))
    ]


def noises_of(focus: Focus) -> list[Asset]:
    return _series(focus, "noise", lambda noise: _colour_picture(noise, tnt_of(focus)[0].epsilon))


def _reach(focus: Focus) -> float:
    """No element can move further."""
    settings = tnt_of(focus)[0]
    return min(2 * settings.epsilon, settings.steps * settings.rate) or settings.epsilon


def _changes(focus: Focus) -> list[Asset]:
    start = tnt_of(focus)[1].noise[0].numpy()
    return _series(focus, "change", lambda noise: _colour_picture(noise - start, _reach(focus)))


def _channel(focus: Focus, channel: int) -> list[Asset]:
    def picture(noise: Noise) -> str:
        return data_uri(Image.fromarray(_bytes(noise[channel], tnt_of(focus)[0].epsilon)))

    return _series(focus, CHANNELS[channel], picture)


def every_series(focus: Focus) -> list[list[Asset]]:
    return [noises_of(focus), _changes(focus), *(_channel(focus, channel) for channel in range(len(CHANNELS)))]


def noise_pictures(focus: Focus) -> By:
    return by("tnt_step", noises_of(focus))


def amplification(focus: Focus) -> int:
    """The factor at which the noise can be seen on a view."""
    return max(1, round(VISIBLE_NOISE / tnt_of(focus)[0].epsilon))


def _placed(pictures: By, side: int, axes: str = "") -> Figure:
    """As a layout image, which is exported pixel for pixel. An image trace would be resampled."""
    return {
        "source": pictures,
        "xref": f"x{axes}",
        "yref": f"y{axes}",
        "x": -0.5,
        "y": -0.5,
        "sizex": side,
        "sizey": side,
    }


def _picture_figure(pictures: By, limit: float, side: int) -> Figure:
    caption = by("screen", {"wide": _scale(limit), "narrow": _scale(limit).replace(": ", ":<br>")})
    title = {"text": caption, "font": font(SMALL_SIZE, MUTED), "standoff": 6}
    blank = {"showticklabels": False, "ticks": "", "showgrid": False, "zeroline": False, "constrain": "domain"}
    return theme.figure(
        [scatter([0], [0], "none")],
        images=[_placed(pictures, side)],
        xaxis=blank | {"title": title, "range": [-0.5, side - 0.5]},
        yaxis=blank | {"scaleanchor": "x", "range": [side - 0.5, -0.5]},
        margin=theme.margin() | {"b": by("screen", {"wide": 24, "narrow": 38})},
        dragmode=by("screen", {"wide": "zoom", "narrow": False}),
    )


def _scale(limit: float) -> str:
    return f"amplified ×{0.5 / limit:.4g}: grey is 0, full scale ±{in_grey_levels(limit)}"


def _noise_figure(focus: Focus) -> Figure:
    return _picture_figure(noise_pictures(focus), tnt_of(focus)[0].epsilon, focus.run.provenance.resolution)


def change_figure(focus: Focus) -> Figure:
    return _picture_figure(by("tnt_step", _changes(focus)), _reach(focus), focus.run.provenance.resolution)


def _channels_figure(focus: Focus) -> Figure:
    epsilon = tnt_of(focus)[0].epsilon
    data, images, axes = [], [], {}
    side = focus.run.provenance.resolution
    for channel, name in enumerate(CHANNELS):
        suffix = str(channel + 1) if channel else ""
        x, y = f"x{suffix}", f"y{suffix}"
        data.append(scatter([0], [0], "none", xaxis=x, yaxis=y))
        images.append(_placed(by("tnt_step", _channel(focus, channel)), side, suffix))
        place = {"domain": [0.34 * channel, 0.34 * channel + 0.32], "anchor": y, "range": [-0.5, side - 0.5]}
        axes[f"xaxis{suffix}"] = theme.axis(name, showticklabels=False, showgrid=False, constrain="domain", **place)
        axes[f"yaxis{suffix}"] = hidden_axis(anchor=x, scaleanchor=x, constrain="domain", range=[side - 0.5, -0.5])
    note = {"text": _scale(epsilon), "font": font(SMALL_SIZE, MUTED), "showarrow": False}
    note |= {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0, "yanchor": "top", "yshift": -18}
    return theme.figure(data, images=images, annotations=[note], margin=theme.margin(bottom=38), **axes)


def histogram(focus: Focus) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The bins' centres in grey levels, and at each step the share of the elements in each."""
    noise, epsilon = tnt_of(focus)[1].noise.flatten(1), tnt_of(focus)[0].epsilon
    # Bins are centred on ±ε, where most elements lie.
    bins = ((noise / epsilon + 1) * (BINS - 1) / 2).round().clamp(0, BINS - 1)
    shares = np.stack([row.long().bincount(minlength=BINS).numpy() for row in bins]) / noise.shape[1]
    return np.linspace(-255 * epsilon, 255 * epsilon, BINS), shares


def _histogram_figure(focus: Focus) -> Figure:
    centres, shares = histogram(focus)
    columns = {"type": "bar", "x": rounded(centres), "y": by("tnt_step", rounded(shares)), "marker": {"color": MUTED}}
    return theme.figure(
        [columns | {"hoverinfo": "x+y"}],
        xaxis=theme.axis("noise, in grey levels (1/255)", showgrid=False),
        yaxis=theme.axis("share of elements", tickformat=".0%", range=[0, rounded(shares.max() * 1.05)]),
        margin=theme.margin(left=54, right=8, top=8, bottom=36),
    )


def _change_at(focus: Focus, step: int) -> Tensor:
    return noise_at(focus, step) - noise_at(focus, 0)


def _pixel_rows(values: Tensor) -> Rows:
    for row, line in enumerate(values.permute(1, 2, 0).numpy()):
        for column, (red, green, blue) in enumerate(line):
            yield {"row": row, "column": column, "red": red, "green": green, "blue": blue}


def _histogram_rows(focus: Focus, step: int) -> Rows:
    centres, shares = histogram(focus)
    return ({"grey_levels": centre, "share": share} for centre, share in zip(centres, shares[step], strict=True))


NOISE = Panel(
    name="noise",
    title="The noise",
    caption="The noise added to every view, amplified",
    needs=TNT_RESULT,
    figure=_noise_figure,
    table=lambda focus, step: _pixel_rows(noise_at(focus, step)),
    heights=(396, 480),
)
CHANGE = Panel(
    name="change",
    title="The change in the noise",
    caption="The change in the noise since the start, amplified",
    needs=TNT_RESULT,
    figure=change_figure,
    table=lambda focus, step: _pixel_rows(_change_at(focus, step)),
    heights=(396, 480),
    array=_change_at,
)
CHANNELS_APART = Panel(
    name="channels",
    title="The noise by channel",
    caption="The noise in each colour channel, amplified",
    needs=TNT_RESULT,
    figure=_channels_figure,
    table=NOISE.table,
    heights=(160, 290),
    chart=("Channels", "The noise, one colour channel at a time."),
)
HISTOGRAM = Panel(
    name="histogram",
    title="The noise's values",
    caption="The distribution of the noise's values",
    needs=TNT_RESULT,
    figure=_histogram_figure,
    table=_histogram_rows,
    chart=("Values", "Nearly every element starts on the bound ±ε."),
)
