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
from tta_core.export.plate import Plate
from tta_core.figures.live import Figure
from tta_core.figures.sheet import inches_of
from tta_core.panels.steps import Motion

DOTS_PER_INCH, LONGEST_SIDE = 600, 6000
_SLIDE_INCHES, _SLIDE_DOTS = 13, 288  # anything wider is for a screen
VIDEO_WIDTH, VIDEO_SCALE = 1280, 2  # the first is the most, and a slide's
MAX_FRAMES = 60
FRAMES_PER_SECOND = 10


def pdf_of(figure: Figure) -> bytes:
    return pdf_of_pages([figure])


def pdf_of_pages(figures: Sequence[Figure]) -> bytes:
    return renderer().print([svg_of(figure).decode() for figure in figures], *inches_of(figures[0]))


def svg_of(figure: Figure) -> bytes:
    drawn = renderer().render(figure, "svg", 1)
    printed = 'width="{:.5g}in" height="{:.5g}in"'.format(*inches_of(figure))
    return re.sub(rb'width="[\d.]+" height="[\d.]+"', printed.encode(), drawn, count=1)


def png_of(figure: Figure) -> bytes:
    inches = inches_of(figure)
    density = min(_SLIDE_DOTS if inches[0] > _SLIDE_INCHES else DOTS_PER_INCH, int(LONGEST_SIDE / max(inches)))
    picture = renderer().render(figure, "png", (inches[0] * density + 0.01) / figure["layout"]["width"])
    # The density goes in a chunk after the 33-byte header. Having Pillow add it would take as long again.
    chunk = b"pHYs" + struct.pack(">IIB", *[round(density / 0.0254)] * 2, 1)
    return picture[:33] + struct.pack(">I", 9) + chunk + struct.pack(">I", zlib.crc32(chunk)) + picture[33:]


STILLS = {"pdf": pdf_of, "svg": svg_of, "png": png_of}


def _frames(plate: Plate) -> Iterator[tuple[Image.Image, int]]:
    """Each step at which something moves, and how many ticks it stays on screen. A rest lasts for its words."""
    if plate.panel.frames or not (last := plate.last_step):
        raise InputError(f"The {plate.panel.name} figure has no steps to animate.")
    if all(still.focus.trace.path for still in plate.stills):
        motions = [Motion(still.focus) for still in plate.stills]
        steps = sorted({step for motion in motions for step in motion.visible_steps})
        rests = [step for motion in motions for step in motion.stops]
    else:
        steps = rests = list(range(last + 1))
    chosen = sorted({steps[round(place)] for place in np.linspace(0, len(steps) - 1, MAX_FRAMES)})
    ticks = dict.fromkeys(rests, 20 if len(set(rests)) <= 12 else 6) | {0: 30, last: 40}
    for step in chosen:
        figure = plate.draw(step)
        scale = min(VIDEO_SCALE, (VIDEO_WIDTH + 0.01) / max(figure["layout"][side] for side in ("width", "height")))
        yield Image.open(BytesIO(renderer().render(figure, "png", scale))).convert("RGB"), ticks.get(step, 1)


def gif(plate: Plate) -> bytes:
    pictures, ticks = zip(*_frames(plate), strict=True)
    # One palette for all frames, or whatever stands still would flicker.
    samples = np.vstack([pictures[0], pictures[len(pictures) // 2], pictures[-1]])
    palette = Image.fromarray(samples).quantize(method=Image.Quantize.FASTOCTREE, kmeans=0)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    packed = BytesIO()
    durations = [1000 * count // FRAMES_PER_SECOND for count in ticks]
    first.save(packed, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return packed.getvalue()


def mp4(plate: Plate) -> bytes:
    """H.264 in 4:2:0, which PowerPoint, Keynote and browsers all play."""
    import av

    packed = BytesIO()
    with av.open(packed, "w", format="mp4") as video:
        stream = video.add_stream("libx264", FRAMES_PER_SECOND, options={"crf": "17", "preset": "veryfast"})
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        for number, (picture, ticks) in enumerate(_frames(plate)):
            if number == 0:
                codec.width, codec.height, codec.pix_fmt = picture.width // 2 * 2, picture.height // 2 * 2, "yuv420p"
            for _ in range(ticks):
                video.mux(stream.encode(av.VideoFrame.from_image(picture.crop((0, 0, codec.width, codec.height)))))
        video.mux(stream.encode())
    return packed.getvalue()
