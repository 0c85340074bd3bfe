"""No pass can be read from a picture as it is served."""

from base64 import b64decode

import cv2
import numpy as np
import pytest

from gate.daemon.vision.snapshots import snapshot_jpeg
from gate.hardware.readers import camera_codes
from gate.hardware.readers.camera_codes import PassScanner, hide_codes
from gate.operations import live_view
from gate.values.faces import Frame
from tests.hardware.readers.phones import CODE, picture_of, with_phone
from tests.scenes import filmed

SHOWN = with_phone(picture_of(CODE))


def decoded(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def read(image):
    return PassScanner().see(Frame(image, 0))


@pytest.fixture
def watch(admin, monkeypatch):
    """Gives the console's picture of a frame that has been through the daemon's `hide_codes`."""

    def served(image):
        answer = live_view.pack_sight(live_view.Sight(Frame(image, 0), ()), exact=False)
        assert not read(decoded(b64decode(answer["picture"])))
        monkeypatch.setattr(live_view, "ask", lambda *_, **__: answer)
        return decoded(b64decode(admin.get("/live/sight").json["picture"].partition(",")[2]))

    return served


@pytest.mark.parametrize(
    ("seed", "side", "at", "turn", "blur"),
    [(3543, 45, (158, 250), 52, 1.1), (5548, 52, (363, 264), 49, 1.2)],
)
def test_a_code_that_only_compression_makes_readable_is_hidden(watch, seed, side, at, turn, blur):
    frame = filmed(with_phone(picture_of(CODE), side, at, turn, blur=blur), seed)
    assert not read(watch(hide_codes(frame)))


def test_a_code_that_was_missed_is_painted_out_and_the_rest_is_kept(watch):
    image = watch(SHOWN)
    assert read(SHOWN) and not read(image)
    assert np.abs(image[:, :380] - SHOWN[:, :380].astype(int)).mean() < 10


def test_a_snapshot_is_checked_as_it_is_kept():
    frame = filmed(with_phone(picture_of(CODE), 50, (419, 132), 40, blur=1.1), 3381)
    assert not read(decoded(snapshot_jpeg(frame)))


def test_a_picture_whose_code_cannot_be_painted_out_is_blank(monkeypatch):
    monkeypatch.setattr(camera_codes, "hide_codes", lambda image: image)
    assert np.ptp(decoded(camera_codes.jpeg_without_passes(SHOWN, 75))) == 0
