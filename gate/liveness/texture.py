"""The texture cue: MiniFASNet's opinion of a face and its surroundings in one frame."""

from collections.abc import Callable
from functools import partial
from typing import cast

import cv2
import numpy as np

from gate.networks.contents import Role
from gate.networks.helper import HelperThread
from gate.networks.pack import Pack
from gate.networks.runner import Network
from gate.values.faces import Box, Face, Floats, Image
from gate.vision.geometry import middle

GROWTHS: dict[Role, float] = {"liveness_near": 2.7, "liveness_wide": 4.0}
"""How many times the face's box each network sees."""

# So far below any live face that the second network could not change the verdict.
_HOPELESS = -10.0
# Grey levels between a pixel's channels; compression leaves about this much in a grey picture.
_LEAST_COLOUR = 1.0


class Texture:
    def __init__(self, pack: Pack) -> None:
        self._near, self._wide = ((pack.network(role), growth) for role, growth in GROWTHS.items())
        self._helper = HelperThread()

    def begin(self, face: Face) -> Callable[[], float]:
        """For the log-odds that the face is live. What counts as high depends on the camera."""
        return self._helper.begin(partial(self._log_odds, face))

    def _log_odds(self, face: Face) -> float:
        near = _ask(*self._near, face)
        return near if near < _HOPELESS else (near + _ask(*self._wide, face)) / 2


def is_grey(image: Image) -> bool:
    """As from an infrared camera. The networks know only colour, so their score means nothing."""
    return float(np.ptp(image[::32, ::32].reshape(-1, 3).T.copy(), axis=0).mean()) < _LEAST_COLOUR


def _ask(network: Network, growth: float, face: Face) -> float:
    (logits,) = network(surroundings(face.image, face.box, growth, network.size))
    return log_odds(logits)


def surroundings(image: Image, box: Box, growth: float, size: int) -> Image:
    """The grown box, capped and shifted to stay in the picture as it was in training."""
    rows, columns = image.shape[:2]
    growth = min(growth, columns / box.width, rows / box.height)
    width, height = round(box.width * growth), round(box.height * growth)
    x, y = middle(box)
    left = min(max(round(x - width / 2), 0), columns - width)
    top = min(max(round(y - height / 2), 0), rows - height)
    return cast(Image, cv2.resize(image[top : top + height, left : left + width], (size, size)))


def log_odds(logits: Floats) -> float:
    """Of the second class, which is live, against the two kinds of attack."""
    return float(logits[1] - np.logaddexp(logits[0], logits[2]))
