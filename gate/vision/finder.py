"""Finding the faces in a picture, and telling which one it is of."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gate.networks.pack import Pack
from gate.values.faces import Face, Image
from gate.vision.detection import Detection, Detector, whole
from gate.vision.geometry import Square, middle
from gate.vision.landmarks import Fit, Landmarker, face_of

# Squares whose middles are nearer than this, in sides, hold one face.
_SAME_FACE_GAP = 0.22
# A doubtful mesh this near to a better one has slipped off the same face.
_SLIPPED_GAP = 0.45
_MAX_FACES = 12
# The far detector finds a face of 50 pixels in a part of this side.
_SMALLEST_TILE_PX = 640
_TILE_STRIDE = 0.75
# The main face is this many times as prominent as any other.
_DOMINANCE = 1.5


class FaceFinder:
    """Holds its own interpreters, so each thread needs its own."""

    def __init__(self, pack: Pack) -> None:
        self.near = Detector(pack, "detector_near")
        self.far = Detector(pack, "detector_far")
        self.landmarks = Landmarker(pack)

    def in_photo(self, image: Image) -> list[Face]:
        """The faces, the most prominent first. Harder searches run only until one is certain."""
        fits: list[Fit] = []
        for detections in self._searches(image):
            fits = self.confirm(image, detections, fits)
            if any(fit.sure for fit in fits):
                break
        return sorted((face_of(image, fit.mesh) for fit in fits), key=_prominence, reverse=True)

    def confirm(
        self, image: Image, detections: list[Detection], known: list[Fit], *, persist: bool = True
    ) -> list[Fit]:
        """The known faces and the detections that are faces, each once with its best mesh."""
        fits = list(known)
        for square, likely in detections[:_MAX_FACES]:
            if any(fit.sure and square.gap(fit.square) < _SAME_FACE_GAP for fit in fits):
                continue
            fit = (self.landmarks.find if likely and persist else self.landmarks.follow)(
                image, square
            )
            # One net or the other must be convinced, or furniture passes.
            if likely or fit.sure:
                fits.append(fit)
        return distinct(fits)

    def _searches(self, image: Image) -> Iterator[list[Detection]]:
        everything = whole(image)
        yield self.near(image, everything) + self.far(image, everything)
        # A face cropped to its edges is only seen from further back.
        wider = everything._replace(side=everything.side * 1.8)
        yield self.near(image, wider) + self.far(image, wider)
        side = everything.side
        while side > _SMALLEST_TILE_PX:
            side /= 2
            yield [found for tile in _tiles(image, side) for found in self.far(image, tile)]
        # A photo that lost its rotation tag.
        for quarters in (1, -1, 2):
            turned = everything._replace(turn=quarters * math.pi / 2)
            yield self.near(image, turned) + self.far(image, turned)


def distinct(fits: Iterable[Fit]) -> list[Fit]:
    """Without the meshes that hold no face or lie on a better one."""
    kept: list[Fit] = []
    for fit in sorted(fits, key=lambda fit: -fit.logit):
        least = _SAME_FACE_GAP if fit.sure else _SLIPPED_GAP
        if fit.found and all(fit.square.gap(other.square) >= least for other in kept):
            kept.append(fit)
    return kept[:_MAX_FACES]


def rivals(faces: Sequence[Face]) -> list[Face]:
    """Those that the picture could be of, left to right: one, if a face is clearly dominant."""
    least = max(map(_prominence, faces), default=0) / _DOMINANCE
    return sorted((face for face in faces if _prominence(face) > least), key=lambda f: f.box.left)


def main_face(faces: Sequence[Face]) -> Face | None:
    """The most prominent face, by size and nearness to the centre."""
    return max(faces, key=_prominence, default=None)


def _prominence(face: Face) -> float:
    x, y, side, _ = whole(face.image)
    off_centre = math.dist(middle(face.box), (x, y)) / side
    return max(face.box.width, face.box.height) / (1 + (off_centre / 0.3) ** 2)


def _tiles(image: Image, side: float) -> list[Square]:
    def centres(length: int) -> list[float]:
        if length <= side:
            return [length / 2]
        count = math.ceil((length - side) / (side * _TILE_STRIDE)) + 1
        return list(np.linspace(side / 2, length - side / 2, count))

    height, width = image.shape[:2]
    return [Square(x, y, side) for y in centres(height) for x in centres(width)]
