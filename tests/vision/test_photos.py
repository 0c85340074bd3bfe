import struct
import zlib

import numpy as np
import PIL.Image
import pillow_heif
import pytest

from gate.vision import photos
from gate.vision.photos import PhotoError, Unreadable, read_photo
from tests.scenes import backdrop

BGR = backdrop(320, 240)
# pytest sets the product's own filter aside.
pytestmark = pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
PHOTO = PIL.Image.fromarray(BGR[..., ::-1])
GREY = np.asarray(PHOTO.convert("L"))
T = PIL.Image.Transpose
STORED_AS = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def assert_shows(image, expected):
    assert image.dtype == np.uint8
    assert image.shape == (240, 320, 3)
    assert np.abs(image.astype(int) - np.atleast_3d(expected)).mean() < 3


def save(photo, path, **options):
    if path.suffix == ".heic":
        pillow_heif.from_pillow(photo).save(path, quality=90, **options)
    else:
        photo.save(path, **options)
    return path


def refusal(path):
    with pytest.raises(PhotoError) as raised:
        read_photo(path)
    return raised.value.reason


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *(("a.jpg", mode) for mode in ("RGB", "CMYK")),
        *(("a.png", mode) for mode in ("RGB", "RGBA")),
        *((name, "RGB") for name in ("a.heic", "a.webp", "a.avif", "a.tiff", "a.bmp", "é 李.JPG")),
    ],
)
def test_colour_formats_read_alike(tmp_path, name, mode):
    assert_shows(read_photo(save(PHOTO.convert(mode), tmp_path / name)), BGR)


@pytest.mark.parametrize("name", ["a.png", "a.tiff", "a.pgm"])
def test_grey_reads_alike_in_8_and_16_bits(tmp_path, name):
    for levels in (GREY, GREY.astype(np.uint16) * 257):
        assert_shows(read_photo(save(PIL.Image.fromarray(levels), tmp_path / name)), GREY)


@pytest.mark.parametrize("name", ["a.jpg", "a.webp", "a.heic"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_every_exif_rotation_is_undone(tmp_path, name, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    stored = PHOTO.transpose(STORED_AS[orientation])
    assert_shows(read_photo(save(stored, tmp_path / name, exif=exif.tobytes())), BGR)


def test_a_reduced_read_keeps_at_least_the_size_asked(tmp_path):
    assert_shows(read_photo(save(PHOTO.resize((1280, 960)), tmp_path / "a.jpg"), 300), BGR)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.heic", "a.avif"])
def test_no_more_pixels_are_kept_than_the_limit(tmp_path, name, monkeypatch):
    monkeypatch.setattr(photos, "_MOST_PIXELS_KEPT", 320 * 240)
    monkeypatch.setattr(photos, "_STRIP_PIXELS", 20_000)
    assert_shows(read_photo(save(PHOTO.resize((640, 480)), tmp_path / name).read_bytes()), BGR)


def test_what_is_transparent_is_grey(tmp_path):
    clear = PIL.Image.new("RGBA", PHOTO.size, (255, 0, 0, 0))
    assert_shows(read_photo(save(clear, tmp_path / "a.png")), 128)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.heic"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path = save(PHOTO, tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert refusal(path) is Unreadable.TRUNCATED


@pytest.mark.parametrize(
    ("width", "height", "cause"),
    [
        (12_000, 9_000, "too large: 12,000 by 9,000 pixels, and the most for PNG is 52"),
        (2_000_000, 2, "too long and thin"),
        # Within the limits, so it is decoded, and its rows are missing.
        (4_000, 3_000, "truncated"),
    ],
)
def test_a_huge_picture_is_refused_from_its_header(tmp_path, width, height, cause):
    whole = save(PHOTO, tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", width, height) + whole[24:29]
    with pytest.raises(PhotoError, match=cause):
        read_photo(whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:])


def test_a_108_megapixel_jpeg_is_read_at_a_quarter_of_its_side(tmp_path):
    path = save(PHOTO.convert("L").resize((12_000, 9_000), PIL.Image.NEAREST), tmp_path / "a.jpg")
    assert read_photo(path).shape == (2250, 3000, 3)


@pytest.mark.parametrize(("subsampling", "most"), [("4:2:0", 52), ("4:4:4", 26)])
def test_a_progressive_jpeg_has_a_lower_limit(tmp_path, subsampling, most):
    whole = save(PHOTO, tmp_path / "a.jpg", progressive=True, subsampling=subsampling).read_bytes()
    assert_shows(read_photo(whole), BGR)
    huge = whole.replace(struct.pack(">BHH", 8, 240, 320), struct.pack(">BHH", 8, 9000, 12_000), 1)
    with pytest.raises(PhotoError, match=f"progressive JPEG is {most} "):
        read_photo(huge)


def test_a_tiny_gif_that_claims_a_huge_picture_is_refused_before_one_is_filled(monkeypatch):
    size, cleared = struct.pack("<HH", 30_000, 30_000), b"!\xf9\4\x08\0\0\0\0"
    gif = b"GIF89a" + size + b"\0\0\0" + cleared + b",\0\0\0\0" + size + b"\0\2\2D\1\0;"
    monkeypatch.setattr("PIL.Image.core.fill", lambda *_: pytest.fail("It was filled."))
    with pytest.raises(PhotoError, match="too large: over 210 megapixels"):
        read_photo(gif)


def test_a_kind_that_decodes_slowly_has_a_lower_limit():
    assert read_photo(b"P2 2 2 255 0 9 0 9")[0, 1, 0] == 9
    with pytest.raises(PhotoError, match="this kind of PPM is 2 megapixels"):
        read_photo(b"P2 4000 3000 255 0 9")


def test_a_phones_jpeg_with_a_second_picture_gives_the_first(tmp_path):
    second = {"format": "MPO", "save_all": True, "append_images": [PHOTO.resize((80, 60))]}
    assert_shows(read_photo(save(PHOTO, tmp_path / "a.jpg", **second)), BGR)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_damaged_exif_is_passed_over(tmp_path, name):
    assert_shows(read_photo(save(PHOTO, tmp_path / name, exif=b"Exif\0\0nonsense")), BGR)


@pytest.mark.parametrize("orientation", STORED_AS)
def test_a_reduced_jpeg_is_turned_upright_too(tmp_path, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    stored = PHOTO.resize((640, 480)).transpose(STORED_AS[orientation])
    assert_shows(read_photo(save(stored, tmp_path / "a.jpg", exif=exif), 320), BGR)


def test_other_files_are_refused(tmp_path):
    assert refusal(tmp_path / "a.jpg") is Unreadable.MISSING
    (tmp_path / "a.jpg").write_text("name,unit")
    assert refusal(tmp_path / "a.jpg") is Unreadable.NOT_A_PICTURE
