"""Still figures at their exact printed size, and animations."""

import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from io import BytesIO

import numpy as np
from PIL import Image

from tta_core.errors import InputError
from tta_core.export.browser import renderer
from tta_core.figures.live import Figure
from tta_core.panels.options import SIZES
from tta_core.panels.steps import Motion
from tta_core.panels.still import Still

# TrueType faces only: a browser embeds OpenType and variable fonts as Type 3, which publishers refuse.
PRINT_FONT = (
    "Arial, 'Liberation Sans', Helvetica, 'DejaVu Sans', 'Microsoft YaHei', 'Arial Unicode MS', "
    "'WenQuanYi Micro Hei', 'Droid Sans Fallback', sans-serif"
)
DOTS_PER_INCH = {"column": 600, "double": 600, "slide": 288}
VIDEO_SCALE = 1.6  # 1280 × 720 for a slide
MAX_FRAMES = 60
FRAMES_PER_SECOND = 10


def for_print(still: Still, step: int | None = None) -> Figure:
    return _in_print_font(still.draw(step))


def _in_print_font(figure: Figure) -> Figure:
    return figure | {"layout": figure["layout"] | {"font": figure["layout"]["font"] | {"family": PRINT_FONT}}}


def _inches(figure: Figure, size: str) -> tuple[float, float]:
    return SIZES[size].inches, SIZES[size].inches * figure["layout"]["height"] / figure["layout"]["width"]


def pdf_of(figure: Figure, size: str) -> bytes:
    return pdf_of_pages([figure], size)


def pdf_of_pages(figures: Sequence[Figure], size: str) -> bytes:
    return renderer().print([svg_of(figure, size).decode() for figure in figures], *_inches(figures[0], size))


def svg_of(figure: Figure, size: str) -> bytes:
    drawn = renderer().render(_in_print_font(figure), "svg", 1)
    printed = 'width="{:.5g}in" height="{:.5g}in"'.format(*_inches(figure, size))
    return re.sub(rb'width="[\d.]+" height="[\d.]+"', printed.encode(), drawn, count=1)


def png(still: Still) -> bytes:
    return png_of(still.draw(), str(still.size))


def png_of(figure: Figure, size: str) -> bytes:
    figure, density = _in_print_font(figure), DOTS_PER_INCH[size]
    scale = (SIZES[size].inches * density + 0.01) / figure["layout"]["width"]
    picture = renderer().render(figure, "png", scale)
    # The density goes in a chunk after the 33-byte header. Having Pillow add it would take as long again.
    chunk = b"pHYs" + struct.pack(">IIB", *[round(density / 0.0254)] * 2, 1)
    return picture[:33] + struct.pack(">I", 9) + chunk + struct.pack(">I", zlib.crc32(chunk)) + picture[33:]


def _frames(still: Still) -> Iterator[tuple[Image.Image, int]]:
    """Each step at which something moves, and how many ticks it stays on screen."""
    if still.panel.frames or not (last := still.last_step):
        raise InputError(f"The {still.panel.name} figure has no steps to animate.")
    if still.focus.trace.path:
        motion = Motion(still.focus)
        steps, rests = motion.visible_steps, motion.stops
    else:
        steps = rests = list(range(last + 1))
    chosen = sorted({steps[round(place)] for place in np.linspace(0, len(steps) - 1, MAX_FRAMES)})
    ticks = dict.fromkeys(rests, 6) | {0: 10, last: 20}
    for step in chosen:
        picture = Image.open(BytesIO(renderer().render(for_print(still, step), "png", VIDEO_SCALE))).convert("RGB")
        yield picture, ticks.get(step, 1)


def gif(still: Still) -> bytes:
    pictures, ticks = zip(*_frames(still), strict=True)
    # One palette for all frames, or whatever stands still would flicker.
    samples = np.vstack([pictures[0], pictures[len(pictures) // 2], pictures[-1]])
    palette = Image.fromarray(samples).quantize(method=Image.Quantize.FASTOCTREE, kmeans=0)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    packed = BytesIO()
    durations = [1000 * count // FRAMES_PER_SECOND for count in ticks]
    first.save(packed, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return packed.getvalue()


def mp4(still: Still) -> bytes:
    """H.264 in 4:2:0, which PowerPoint, Keynote and browsers all play."""
    import av

    packed = BytesIO()
    with av.open(packed, "w", format="mp4") as video:
        stream = video.add_stream("libx264", FRAMES_PER_SECOND, options={"crf": "17", "preset": "veryfast"})
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        for number, (picture, ticks) in enumerate(_frames(still)):
            if number == 0:
                codec.width, codec.height, codec.pix_fmt = picture.width // 2 * 2, picture.height // 2 * 2, "yuv420p"
            for _ in range(ticks):
                video.mux(stream.encode(av.VideoFrame.from_image(picture.crop((0, 0, codec.width, codec.height)))))
        video.mux(stream.encode())
    return packed.getvalue()
