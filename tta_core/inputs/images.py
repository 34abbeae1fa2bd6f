"""Any ordinary image file, as the upright sRGB picture that a viewer would show."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile
from pillow_heif import register_heif_opener

from tta_core.arguments import checked
from tta_core.errors import InputError
from tta_core.inputs.limits import MAX_IMAGE_BYTES, MAX_IMAGE_PIXELS, FilePath, read_file

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF")
WORKING_SIDE = 1024  # at this short side even the smallest crop has more than 224 pixels across
FULL_SIZE_PIXELS = 52_000_000  # a phone's "50 megapixels" is a little over 50 million

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

register_heif_opener()
if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own guard would refuse a 200-megapixel phone photo
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_IMAGE_PIXELS)


@checked
def load_image(source: FilePath | Image.Image) -> Image.Image:
    """An upright 8-bit sRGB image with no metadata. Transparency lies over white; an animation gives frame one.

    A JPEG file of more than 52 megapixels is decoded at a half, a quarter or an eighth of its size.
    """
    if isinstance(source, Image.Image):
        return _as_seen(source.copy())
    return decode_image(read_file(source, MAX_IMAGE_BYTES), Path(source).name)


def decode_image(content: bytes, name: str) -> Image.Image:
    if not content:
        raise InputError(f"{name} is empty.")
    too_large = InputError(f"{name} has more than the limit of {MAX_IMAGE_PIXELS // 1_000_000} megapixels.")
    try:
        image = Image.open(BytesIO(content), formats=FORMATS)
        if image.width * image.height <= MAX_IMAGE_PIXELS:
            if _is_drafted(image):
                image.draft(None, (WORKING_SIDE, WORKING_SIDE))
            return _as_seen(image)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name} is not an image. Use JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF.") from error
    except Exception as error:  # each decoder fails in its own way
        raise InputError(f"{name} is a damaged image: {error}") from error
    raise too_large


def at_working_size(image: Image.Image) -> Image.Image:
    """Shrink a large photo once, so that neither its crops nor its run file pay for pixels CLIP never sees."""
    size = working_size(image.size)
    return image if size == image.size else image.resize(size, Image.Resampling.BICUBIC, reducing_gap=1.4)


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    scale = min(1, WORKING_SIDE / min(size))
    return round(size[0] * scale), round(size[1] * scale)


def peek(path: Path) -> tuple[tuple[int, int], bool]:
    """From a file's header: its size before any turn, and whether it is decoded at a reduced one."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            return image.size, _is_drafted(image)
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror or 'it is not an image'}.") from error


def _is_drafted(image: Image.Image) -> bool:
    """Whether an opened file is to be decoded at a reduced size, which only JPEG allows."""
    return isinstance(image, JpegImageFile) and image.width * image.height > FULL_SIZE_PIXELS


def png_of(image: Image.Image) -> bytes:
    """The pixels, and nothing else."""
    packed = BytesIO()
    Image.frombytes("RGB", image.size, image.tobytes()).save(packed, "PNG", compress_level=3)
    return packed.getvalue()


def _as_seen(image: Image.Image) -> Image.Image:
    image.load()
    profile, turn = image.info.get("icc_profile"), None
    with suppress(Exception):  # viewers ignore broken tags. Pillow's exif_transpose rewrites them all, and fails.
        turn = _TURNS.get(image.getexif()[ExifTags.Base.Orientation])
    if turn is not None:
        image = image.transpose(turn)
    if image.mode == "F" or image.mode.startswith("I"):
        image = _eight_bit_grey(image)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    image.info = {}
    colour_mode = {"CMYK": "CMYK", "L": "L", "LA": "L", "1": "L"}.get(image.mode, "RGB")
    if image.mode != colour_mode:
        image = image.convert(colour_mode)
    if profile:
        with suppress(ImageCms.PyCMSError):  # viewers ignore a broken profile too
            srgb = ImageCms.createProfile("sRGB")
            in_place = image.mode == "RGB"
            image = (
                ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode="RGB", inPlace=in_place) or image
            )
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    plain = image._new(image.im)  # shares the pixels, but not the file or its tags
    plain.info = {}
    return plain


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep grey to white."""
    levels = np.nan_to_num(np.array(image, dtype=np.float32), copy=False)
    whites = {"F": (1, 255, 65535), "I": (255, 65535, 2**31)}.get(image.mode, (65535,))
    white = next((white for white in whites if levels.max() <= white), levels.max())
    levels *= 255 / white
    return Image.fromarray(levels.clip(0, 255, out=levels).round(out=levels).astype(np.uint8))
