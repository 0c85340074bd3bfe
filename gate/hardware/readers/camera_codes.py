"""The camera as a reader: finding guests' passes in its frames, and keeping them out of copies."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
import zxingcpp
from cv2.typing import MatLike

from gate.access.kinds.qr import is_pass
from gate.values.faces import Floats, Frame, Image

AWAY_S = 5.0
"""A pass counts again once it has been out of sight for this long."""
NEW_PASS_EVERY_S = 1.0
"""At most, so that a film of codes can't flood the log."""

_QR = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCodeModel2)
_CLOSER_PX = 160
_MOST_CLOSER_LOOKS = 2
# Enlargement and sharpening. Each finds blurred or small codes that the others miss.
_SEARCHES = ((1, 0), (1, 4), (2, 0), (2, 2), (2, 6))
_COVER = 1.4
_GREY = (128, 128, 128)
_MOST_MARKS = 200
_MOST_PAINTINGS = 3


class PassScanner:
    """Its only clock is the frames' own. It may be given none while nothing moves."""

    def __init__(self) -> None:
        self._in_sight: set[str] = set()
        self._gone_s: dict[str, float] = {}
        self._reported_s = -math.inf
        self._queued = False

    @property
    def looking(self) -> bool:
        """Whether it needs frames of a still scene too, as to tell that a pass has really gone."""
        return self._queued or bool(self._gone_s)

    def see(self, frame: Frame) -> list[str]:
        """The pass that is newly shown, if any. One that stays in view opens once."""
        now_s, read = frame.time_s, [text for text in _read(frame.image) if is_pass(text)]
        gone_s = dict.fromkeys(self._in_sight, now_s) | self._gone_s
        known = {code for code, since_s in gone_s.items() if abs(now_s - since_s) < AWAY_S}
        new = [code for code in read if code not in known]
        reported = new[:1] if abs(now_s - self._reported_s) >= NEW_PASS_EVERY_S else []
        if reported:
            self._reported_s = now_s
        self._queued = len(new) > len(reported)
        self._in_sight = known.intersection(read).union(reported)
        self._gone_s = {code: gone_s[code] for code in known - self._in_sight}
        return reported


def hide_codes(image: Image) -> Image:
    """A copy in which whatever looks like a QR code is painted out, readable or not."""
    hidden, grey = image.copy(), _grey(image)
    for scale, sharpening in _SEARCHES:
        for found in _find(_enhanced(grey, scale, sharpening)):
            corners = _corners(found) / scale
            middle = corners.mean(axis=0)
            cover = (middle + (corners - middle) * _COVER).round().astype(np.int32)
            cv2.fillConvexPoly(hidden, cv2.convexHull(cover), _GREY)
    # With a corner under a thumb or off the picture, a code is not found but can be mended.
    for one, other in combinations(list(_corner_marks(_grey(hidden)))[:_MOST_MARKS], 2):
        side = (one.side + other.side) / 2
        alike = abs(one.side - other.side) < 0.3 * side
        if alike and 1.6 < math.dist(one.middle, other.middle) / side < 3.3:
            x, y = np.add(one.middle, other.middle) / 2
            cv2.circle(hidden, (round(x), round(y)), round(3 * side), _GREY, cv2.FILLED)
    return hidden


def jpeg_without_passes(image: MatLike, quality: int) -> bytes:
    """Shrinking or compressing can bring out a code that `hide_codes` didn't find in the frame."""
    for _ in range(_MOST_PAINTINGS):
        jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        served = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
        if not any(map(is_pass, _read(served))):
            return jpeg.tobytes()
        image = hide_codes(served)
    return cv2.imencode(".jpg", np.zeros_like(image))[1].tobytes()


def _read(image: Image) -> Iterator[str]:
    grey = _grey(image)
    found = _find(grey)
    yield from (each.text for each in found if each.valid)
    for blurred in [each for each in found if not each.valid][:_MOST_CLOSER_LOOKS]:
        left, top, width, height = cv2.boundingRect(_corners(blurred))
        side = max(width, height)
        margin = side // 3
        part = grey[
            max(0, top - margin) : max(0, top + height + margin),
            max(0, left - margin) : max(0, left + width + margin),
        ]
        if part.size:
            closer = _enhanced(part, _CLOSER_PX / side, 2)
            yield from (each.text for each in _find(closer) if each.valid)


def _find(grey: MatLike) -> list[zxingcpp.Barcode]:
    return zxingcpp.read_barcodes(grey, _QR, return_errors=True)


def _grey(image: Image) -> MatLike:
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def _enhanced(grey: MatLike, scale: float, sharpening: float) -> MatLike:
    if sharpening:
        grey = cv2.addWeighted(
            grey, 1 + sharpening, cv2.GaussianBlur(grey, (0, 0), 1.5), -sharpening, 0
        )
    return cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)


def _corners(found: zxingcpp.Barcode) -> Floats:
    at = found.position
    points = (at.top_left, at.top_right, at.bottom_right, at.bottom_left)
    return np.array([(point.x, point.y) for point in points], np.float32)


class _Mark(NamedTuple):
    middle: tuple[float, float]
    side: float


def _corner_marks(grey: MatLike) -> Iterator[_Mark]:
    """A QR code has three: dark, light and dark squares in one another, of sides 7, 5 and 3."""
    smooth = cv2.blur(grey, (3, 3))
    dark = cv2.adaptiveThreshold(
        smooth, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 61, 9
    )
    outlines, tree = cv2.findContours(dark, cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE)
    parents: list[int] = tree[0, :, 3].tolist() if outlines else []
    for inner, hole in enumerate(parents):
        if hole < 0 or parents[hole] < 0:
            continue
        core, light, ring = (cv2.contourArea(outlines[at]) for at in (inner, hole, parents[hole]))
        (x, y), (width, height), _ = cv2.minAreaRect(outlines[parents[hole]])
        square = ring > 0.75 * width * height and max(width, height) < 1.6 * min(width, height)
        if square and 0.08 * ring < core < 0.35 * ring and 0.3 * ring < light < 0.8 * ring:
            yield _Mark((x, y), math.sqrt(ring) + 1)
