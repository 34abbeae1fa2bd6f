import struct
import subprocess
import sys
import zlib
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from tests.conftest import CLASSES
from tta_core import TTAError, explore, load_image
from tta_core.inputs import images
from tta_core.inputs.images import decode_image

Transpose = Image.Transpose


@pytest.fixture(scope="module")
def clean(photo):
    return photo.resize((150, 100))


def saved(image, kind, **options):
    packed = BytesIO()
    image.save(packed, kind, **options)
    return packed.getvalue()


def difference(content, expected):
    image = decode_image(content, "photo")
    assert (image.mode, image.size, image.info) == ("RGB", expected.size, {})
    return np.abs(np.asarray(image, int) - np.asarray(expected.convert("RGB"), int)).mean()


@pytest.mark.parametrize("kind", images.FORMATS)
def test_every_format(clean, kind):
    assert difference(saved(clean, kind), clean) <= (0 if kind in ("PNG", "TIFF", "BMP") else 5)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize(
    ("orientation", "stored_as"),
    list(
        enumerate(
            [
                Transpose.FLIP_LEFT_RIGHT,
                Transpose.ROTATE_180,
                Transpose.FLIP_TOP_BOTTOM,
                Transpose.TRANSPOSE,
                Transpose.ROTATE_90,
                Transpose.TRANSVERSE,
                Transpose.ROTATE_270,
            ],
            2,
        )
    ),
)
def test_every_orientation(clean, kind, orientation, stored_as):
    exif = Image.Exif()
    exif[0x0112] = orientation
    assert difference(saved(clean.transpose(stored_as), kind, exif=exif.tobytes()), clean) < 5


@pytest.mark.parametrize(
    ("mode", "kind"), [("RGBA", "PNG"), ("RGBA", "TIFF"), ("LA", "PNG"), ("P", "PNG"), ("P", "GIF")]
)
def test_transparency_lies_over_white(clean, mode, kind):
    image, expected = clean.convert("RGBA"), clean.convert("L" if mode == "LA" else "RGB")
    image.paste((255, 0, 0, 0), (0, 0, 75, 100))
    expected.paste("white", (0, 0, 75, 100))
    assert difference(saved(image if kind == "GIF" else image.convert(mode), kind), expected) <= (
        4 if mode == "P" else 0
    )


@pytest.mark.parametrize(
    ("dtype", "scale", "kind"),
    [
        ("u1", 1, "PNG"),
        ("<u2", 257, "PNG"),
        ("<u2", 257, "TIFF"),
        (">u2", 257, "TIFF"),
        ("i4", 257, "TIFF"),
        ("f4", 1 / 255, "TIFF"),
    ],
)
def test_grey_of_any_depth(clean, dtype, scale, kind):
    grey = clean.convert("L")
    assert difference(saved(Image.fromarray((np.asarray(grey, float) * scale).astype(dtype)), kind), grey) == 0


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF")])
def test_other_colour_spaces(clean, mode, kind):
    assert difference(saved(clean.convert(mode), kind, **({"quality": 95} if kind == "JPEG" else {})), clean) < 3


def test_broken_tags_do_not_stop_a_photo_from_being_turned(clean):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "abc"
    mistyped = exif.tobytes().replace(b"\x01\x0f", b"\x01\x1a")  # text, where a resolution belongs
    assert difference(saved(clean.transpose(Transpose.ROTATE_90), "JPEG", exif=mistyped), clean) < 5
    assert difference(saved(clean, "PNG", exif=b"Exif\0\0junk"), clean) == 0


def test_an_embedded_profile_is_applied_and_a_broken_one_ignored(clean):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_and_blue_swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    swapped = Image.merge("RGB", clean.split()[::-1])
    assert difference(saved(swapped, "PNG", icc_profile=red_and_blue_swapped), clean) < 1
    assert difference(saved(clean, "PNG", icc_profile=b"nonsense"), clean) == 0


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "PNG", "TIFF", "MPO"])
def test_an_animation_gives_its_first_frame(clean, kind):
    assert difference(saved(clean, kind, save_all=True, append_images=[Image.new("RGB", clean.size)]), clean) < 5


@pytest.mark.parametrize("name", ["photo.JPG", "photo.txt", "no extension", "猫 $(x).png"])
def test_the_name_does_not_matter(clean, tmp_path, name):
    (tmp_path / name).write_bytes(saved(clean, "PNG"))
    assert load_image(tmp_path / name).tobytes() == clean.tobytes()


def test_a_callers_image_is_left_as_it_was(clean):
    exif = Image.Exif()
    exif[0x0112] = 6
    theirs = Image.open(BytesIO(saved(clean, "JPEG", exif=exif)))
    assert load_image(theirs).size == (100, 150)
    assert (theirs.size, theirs.getexif()[0x0112]) == ((150, 100), 6)


@pytest.mark.parametrize("size", [(1, 1), (30_000, 20), (2, 9000)])
def test_extreme_shapes_run(tiny, size):
    run = explore(Image.new("RGB", size, "teal"), classes=CLASSES, model=tiny, views=8)
    assert run.trace("mta").logits.isfinite().all()


def test_a_200_megapixel_photo_opens_in_little_memory(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (16320, 12240), (90, 90, 90)).save(tmp_path / "phone.jpg", exif=exif)
    code = (
        "import sys; from tta_core.inputs.images import *; image = at_working_size(load_image(sys.argv[1]))\n"
        "peak = open('/proc/self/status').read().split('VmHWM:')[1].split()[0]\n"
        "print(*image.size, image.getpixel((900, 900))[0], peak)"
    )
    *seen, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", code, tmp_path / "phone.jpg"]).split())
    assert seen == [1024, 1365, 90]
    assert kilobytes < 300_000


def test_a_50_megapixel_photo_keeps_all_its_pixels():
    assert decode_image(saved(Image.new("L", (8192, 6144)), "JPEG"), "phone.jpg").size == (8192, 6144)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("side", [15_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    content = bytearray(saved(Image.new("L", (8, 8)), "PNG"))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(TTAError, match="220 megapixels"):
        decode_image(bytes(content), "huge.png")


def test_bad_files_are_named(clean, tmp_path):
    with (tmp_path / "large.jpg").open("wb") as large:
        large.truncate(100_000_001)
    for name, content in {"text.png": b"hello", "empty.png": b"", "cut.jpg": saved(clean, "JPEG")[:2000]}.items():
        (tmp_path / name).write_bytes(content)
    causes = {
        "text.png": "not an image",
        "empty.png": "empty",
        "cut.jpg": "damaged",
        "large.jpg": "100 MB",
        "gone.png": "No such",
    }
    for name, cause in causes.items():
        with pytest.raises(TTAError, match=f"{name}.*{cause}"):
            load_image(tmp_path / name)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", images.FORMATS)
def test_damaged_images_give_only_clear_errors(clean, kind):
    content = saved(clean.resize((24, 16)), kind)

    @given(st.integers(0, min(300, len(content))), st.binary(max_size=3))
    def damage(place, patch):
        try:
            outcome = decode_image(content[:place] + patch + content[place + 2 :], "photo").mode
        except TTAError as error:
            outcome = str(error).split()[0]
        assert outcome in ("RGB", "photo")

    damage()
