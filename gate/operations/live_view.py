"""The running daemon's camera, for enrolment, aiming, calibration and the console."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from gate.hardware.readers.camera_codes import jpeg_without_passes
from gate.operations.control import ask
from gate.values.faces import Box, Face, Frame, Pose

_SOCKET_QUALITY = 95


class Sight(NamedTuple):
    frame: Frame
    faces: Sequence[Face] | None
    """None while the daemon isn't looking for faces."""


def pack_sight(sight: Sight, *, exact: bool) -> dict[str, Any]:
    """The answer to the socket's `frame` command."""
    image = sight.frame.image
    picture = (
        cv2.imencode(".bmp", image)[1].tobytes()
        if exact
        else jpeg_without_passes(image, _SOCKET_QUALITY)
    )
    faces = [
        {
            "box": [float(value) for value in face.box],
            "pose": [float(value) for value in face.pose],
            "mesh": base64.b64encode(face.mesh.astype("<f4").tobytes()).decode(),
        }
        for face in sight.faces or ()
    ]
    return {
        "picture": base64.b64encode(picture).decode(),
        "time_s": sight.frame.time_s,
        "faces": None if sight.faces is None else faces,
    }


def newest_sight(state: Path, after_s: float | None = None, *, exact: bool = False) -> Sight:
    """The newest frame later than `after_s`, with its faces. `exact` spares it JPEG's losses."""
    answer = ask(state, "frame", after_s=after_s, exact=exact)
    encoded = np.frombuffer(base64.b64decode(answer["picture"]), np.uint8)
    image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR), np.uint8)
    faces = [
        Face(
            image,
            np.frombuffer(base64.b64decode(face["mesh"]), "<f4").reshape(-1, 3),
            Box(*face["box"]),
            Pose(*face["pose"]),
        )
        for face in answer["faces"] or ()
    ]
    return Sight(Frame(image, answer["time_s"]), None if answer["faces"] is None else faces)


def live_sights(state: Path, seconds: float) -> Iterator[Sight]:
    """What the camera sees for so many seconds, each frame exact and at most once."""
    sight = newest_sight(state, exact=True)
    end_s = sight.frame.time_s + seconds
    while sight.frame.time_s <= end_s:
        yield sight
        sight = newest_sight(state, sight.frame.time_s, exact=True)
