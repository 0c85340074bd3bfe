"""The picture that is kept with an event. No guest's pass can be read from it."""

import cv2

from gate.hardware.readers.camera_codes import hide_codes, jpeg_without_passes
from gate.values.faces import Image

_LONGEST_PX = 640
_QUALITY = 70


def snapshot_jpeg(image: Image) -> bytes:
    scale = min(1.0, _LONGEST_PX / max(image.shape[:2]))
    small = cv2.resize(hide_codes(image), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return jpeg_without_passes(small, _QUALITY)
