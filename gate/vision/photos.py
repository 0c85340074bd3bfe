"""Reading photos as phones and scanners make them, in little memory whatever their size."""

import math
import os
import struct
import warnings
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, cast

import cv2
import numpy as np
import pi_heif
import PIL.Image
from PIL.ExifTags import Base
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile

from gate.errors import GateError
from gate.values.faces import Image
from gate.values.reasons import Reason

MAX_MEGABYTES = 200
MOST_MEGAPIXELS = {
    "JPEG": 210,
    "HEIF": 52,
    "PNG": 52,
    "TIFF": 26,
    "BMP": 26,
    "PPM": 26,
    "GIF": 26,
    "AVIF": 13,
    "WEBP": 13,
}
"""What each decoder takes in about 230 MB. Pillow knows more, but hands some to programs."""

# A JPEG that comes in several scans has to be held whole, at two bytes a sample.
_MOST_SAMPLES_HELD = 78e6
_START_OF_SCAN = b"\xff\xda"
# Pillow decodes a few rare kinds in Python, such as a PGM in text, at a second a megapixel.
_MOST_MEGAPIXELS_IN_PYTHON = 2
_MOST_TIMES_AS_LONG = 20
_MOST_PIXELS_KEPT = 13e6
_MOST_PIXELS_IN_GIF_CLIP = 9e6
_STRIP_PIXELS = 500_000
_GROUND = (128, 128, 128)

# Each thread would keep memory of its own.
pi_heif.register_heif_opener(decode_threads=1)
# Pillow refuses twice this. Merely opening a GIF can fill a picture of the size that it claims.
PIL.Image.MAX_IMAGE_PIXELS = MOST_MEGAPIXELS["JPEG"] * 1_000_000 // 2
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)
# They are about metadata, which nobody here needs.
warnings.filterwarnings("ignore", category=UserWarning, module="PIL")


class Unreadable(Reason):
    MISSING = "There is no such file"
    NO_ACCESS = "The file can't be opened"
    NOT_A_PICTURE = "The file is not a JPEG, PNG, HEIC, WebP, AVIF, TIFF, BMP or GIF picture"
    TRUNCATED = "The file is truncated or damaged"
    TOO_LARGE = "The picture is too large"
    TOO_THIN = "The picture is too long and thin to be a photo"


class PhotoError(GateError):
    def __init__(self, source: Path | bytes, reason: Unreadable, detail: str = "") -> None:
        words = f"{reason.words}: {detail}." if detail else f"{reason.words}."
        super().__init__(f"{source}: {words}" if isinstance(source, Path) else words)
        self.reason = reason
        self.detail = detail


def read_photo(source: Path | bytes, least_px: int | None = None) -> Image:
    """Upright, in B, G, R, and of 13 megapixels at most.

    With `least_px` a JPEG is read smaller, and so sooner, while its long side stays at least that.
    """
    try:
        if isinstance(source, Path) and not source.is_file():
            raise PhotoError(source, Unreadable.MISSING)
        with source.open("rb") if isinstance(source, Path) else BytesIO(source) as file:
            if file.seek(0, os.SEEK_END) > MAX_MEGABYTES * 1e6:
                raise PhotoError(source, Unreadable.TOO_LARGE, f"over {MAX_MEGABYTES} MB")
            photo = PIL.Image.open(file, formats=tuple(MOST_MEGAPIXELS))
            _check_size(source, photo, file)
            if photo.format == "HEIF":
                return _heif(file, _reduction(photo))
            if not isinstance(photo, JpegImageFile):
                return _decoded(photo, None)
            if photo.mode != "CMYK" and _reduction(photo, least_px) == 1:
                return _whole_jpeg(file)
            return _decoded(photo, least_px)
    except PermissionError:
        raise PhotoError(source, Unreadable.NO_ACCESS) from None
    except PIL.Image.DecompressionBombError:
        detail = f"over {MOST_MEGAPIXELS['JPEG']} megapixels"
        raise PhotoError(source, Unreadable.TOO_LARGE, detail) from None
    except PIL.UnidentifiedImageError:
        raise PhotoError(source, Unreadable.NOT_A_PICTURE) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise PhotoError(source, Unreadable.TRUNCATED) from None


def is_large_gif(path: Path) -> bool:
    """As a clip it would take five times the memory that its first picture does as a photo."""
    with path.open("rb") as file:
        header = file.read(10)
    pixels = int.from_bytes(header[6:8], "little") * int.from_bytes(header[8:], "little")
    return header.startswith(b"GIF8") and pixels > _MOST_PIXELS_IN_GIF_CLIP


def _check_size(source: Path | bytes, photo: ImageFile, file: BinaryIO) -> None:
    """From the header alone."""
    # A phone's JPEG with a second picture inside it is an MPO to Pillow.
    kind = "JPEG" if isinstance(photo, JpegImageFile) else str(photo.format)
    most = MOST_MEGAPIXELS[kind]
    if isinstance(photo, JpegImageFile) and _has_several_scans(file):
        samples = [across * down for _, across, down, _ in photo.layer] or [1]
        share = max(samples) / max(sum(samples), 1)
        kind, most = "a progressive JPEG", int(_MOST_SAMPLES_HELD / 1e6 * share)
    elif any(tile.codec_name in PIL.Image.DECODERS for tile in photo.tile):
        kind, most = f"this kind of {kind}", _MOST_MEGAPIXELS_IN_PYTHON
    size = f"{photo.width:,} by {photo.height:,} pixels"
    if max(photo.size) > _MOST_TIMES_AS_LONG * min(photo.size):
        raise PhotoError(source, Unreadable.TOO_THIN, size)
    if photo.width * photo.height > most * 1e6:
        detail = f"{size}, and the most for {kind} is {most} megapixels"
        raise PhotoError(source, Unreadable.TOO_LARGE, detail)


def _has_several_scans(file: BinaryIO) -> bool:
    file.seek(0)
    header = JpegImageFile(file)
    # The first scan's own header, just read, is this long only if the scan holds every colour.
    file.seek(-(8 + 2 * header.layers), os.SEEK_CUR)
    return "progressive" in header.info or file.read(2) != _START_OF_SCAN


def _reduction(photo: PIL.Image.Image, least_px: int | None = None) -> int:
    # A power of two, since JPEG can decode straight to a half, a quarter or an eighth.
    halvings = math.ceil(math.log2(photo.width * photo.height / _MOST_PIXELS_KEPT) / 2)
    return max(max(photo.size) // least_px if least_px else 1, 1 << max(halvings, 0))


def _whole_jpeg(file: BinaryIO) -> Image:
    """OpenCV decodes straight to B, G, R and upright, in a third of the time."""
    file.seek(0)
    image = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise EOFError
    return cast(Image, image)


def _decoded(photo: PIL.Image.Image, least_px: int | None) -> Image:
    factor = _reduction(photo, least_px)
    photo.draft(None, (max(photo.width // factor, 1), max(photo.height // factor, 1)))
    photo.load()
    factor = _reduction(photo, least_px)
    rows = _strip_rows(photo.width, factor)
    strips = [
        _in_bgr(photo.crop((0, top, photo.width, min(top + rows, photo.height))), factor)
        for top in range(0, photo.height, rows)
    ]
    orientation = 1
    # Damaged EXIF leaves the picture whole, and a face is looked for sideways too.
    with suppress(SyntaxError, struct.error):
        orientation = photo.getexif().get(Base.Orientation, 1)
    photo.close()
    return _upright(np.concatenate(strips), orientation)


def _strip_rows(width: int, factor: int) -> int:
    """Pictures are converted in strips, since each step copies every pixel that it is given."""
    return factor * math.ceil(_STRIP_PIXELS / (width * factor))


def _in_bgr(part: PIL.Image.Image, factor: int) -> Image:
    if part.mode.startswith("I"):
        part = PIL.Image.fromarray((np.asarray(part).clip(0, 65535) >> 8).astype(np.uint8))
    if part.has_transparency_data:
        ground = PIL.Image.new("RGBA", part.size, _GROUND)
        part = PIL.Image.alpha_composite(ground, part.convert("RGBA"))
    rgb = np.asarray(part.convert("RGB").reduce(factor))
    return cast(Image, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))


def _upright(image: Image, orientation: int) -> Image:
    """As EXIF numbers the eight ways. Pillow's own turn would copy the picture before reducing."""
    if orientation in (5, 6, 7, 8):
        image = image.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(image[::down, ::across])


def _heif(file: BinaryIO, factor: int) -> Image:
    """Past Pillow, which would copy every pixel once more. The decoder turns it upright."""
    heif = pi_heif.open_heif(file)
    whole, rows = np.asarray(heif)[:, : heif.size[0]], _strip_rows(heif.size[0], factor)
    strips = [
        _in_bgr(PIL.Image.fromarray(whole[top : top + rows]), factor)
        for top in range(0, len(whole), rows)
    ]
    del heif, whole
    return np.concatenate(strips)
