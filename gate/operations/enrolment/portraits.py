"""From photos, clips and the gate's camera to the faces worth enrolling."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

from gate.config.zone import ZoneSettings
from gate.hardware.recordings import RecordingError, read_clip
from gate.networks.pack import Pack
from gate.operations.enrolment.refusals import EnrolmentError, RefusedPicture, Unsuitable
from gate.operations.live_view import live_sights
from gate.recognition.matcher import Matcher
from gate.values.faces import PHOTO_SUFFIXES, Face, Floats, Frame
from gate.values.ordering import listed
from gate.values.reasons import Reason
from gate.vision import photos
from gate.vision.covering import is_covered
from gate.vision.finder import FaceFinder, rivals
from gate.vision.quality import FOR_ENROLMENT, MIN_EXPOSURE, assess
from gate.vision.stored_face import pack_face, unpack_face
from gate.vision.tracker import Tracker
from gate.vision.zone import in_zone, is_near

CLIP_SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".3gp", ".gif"})
CLIP_READ_S = 60
MOST_FROM_CLIP = 5
MOST_FROM_FOLDER = 10
MOST_FILES_READ = 100

_LOOK_EVERY_S = 0.19
_LOOKS_AT_CAMERA = 10
_FIRST_READ_PX = 900
# Recognisers see about 85 pixels of face, so more than this adds nothing.
_ENOUGH_FACE_PX = 110

T = TypeVar("T")


@dataclass(frozen=True, slots=True, eq=False)
class Portrait:
    source: str
    digest: str
    """Of the file it came from."""
    crop: bytes
    template: Floats


class Shot(NamedTuple):
    source: str
    crop: bytes
    weight: float = 1
    file: Path | bytes | None = None


class PortraitFinder:
    """Holds its own interpreters, so each thread needs its own."""

    def __init__(self, pack: Pack, matcher: Matcher) -> None:
        self._pack = pack
        self._matcher = matcher
        self._finder = FaceFinder(pack)

    def from_path(self, path: Path, pick: int | None = None) -> list[Portrait | RefusedPicture]:
        """From a photo, a clip, or a folder of either. `pick` counts rival faces from the left."""
        try:
            files = pictures_in(path) if path.is_dir() else [path]
        except PermissionError:
            return [RefusedPicture(str(path), photos.Unreadable.NO_ACCESS)]
        files = [part[0] for part in _stretches(files, MOST_FILES_READ)]
        if not files:
            return [RefusedPicture(str(path), Unsuitable.NO_PICTURES)]
        results = [(file, result) for file in files for result in self._from_file(file, pick)]
        shots = [shot._replace(file=file) for file, shot in results if isinstance(shot, Shot)]
        refusals = [refusal for _, refusal in results if isinstance(refusal, RefusedPicture)]
        return [*map(self.portrait, _best(shots, MOST_FROM_FOLDER)), *refusals]

    def from_bytes(
        self, name: str, photo: bytes, pick: int | None = None, *, alone: bool = False
    ) -> Portrait | RefusedPicture:
        """From a photo that is in no file. `alone` refuses it if any other face is in view."""
        shot = shot_from_bytes(self._finder, name, photo, pick, alone=alone)
        return shot if isinstance(shot, RefusedPicture) else self.portrait(shot)

    def from_camera(self, state: Path, zone: ZoneSettings, timeout_s: float) -> list[Portrait]:
        """Waits for one person to stand in the zone and face the running gate's camera."""
        shots: list[Shot] = []
        obstacles: Counter[Reason] = Counter()
        for frame, faces in _thinned(live_sights(state, timeout_s), lambda sight: sight.frame):
            if faces is None:
                faces = self._finder.in_photo(frame.image)
            inside = [face for face in faces if in_zone(face, zone)]
            near = [face for face in inside if is_near(face, zone)]
            # Nobody sees these pictures first, so a bystander can't be left to dominance.
            if len(near) > 1:
                obstacles[Unsuitable.CROWDED] += 1
            elif not near:
                dark = frame.image.mean() < MIN_EXPOSURE
                empty = Unsuitable.DARK_SCENE if dark else Unsuitable.NOBODY_CAME
                obstacles[Unsuitable.TOO_FAR if inside else empty] += 1
            elif isinstance(shot := shot_of("camera", near), RefusedPicture):
                obstacles[shot.reason] += 1
            else:
                shots.append(shot)
            if len(shots) == _LOOKS_AT_CAMERA:
                break
        if len(shots) < MOST_FROM_CLIP:
            why = RefusedPicture("camera", _commonest(obstacles))
            raise EnrolmentError(f"No usable picture in {timeout_s:g} s.", refusals=[why])
        return [self.portrait(shot) for shot in _best(shots, MOST_FROM_CLIP)]

    def _from_file(self, file: Path, pick: int | None) -> Sequence[Shot | RefusedPicture]:
        try:
            if (
                file.suffix.lower() in CLIP_SUFFIXES
                and file.is_file()
                and not photos.is_large_gif(file)
            ):
                return self._from_clip(file, pick)
            return [shot_of(str(file), faces_in_file(self._finder, file), pick)]
        except photos.PhotoError as error:
            return [RefusedPicture(str(file), error.reason, error.detail)]
        except PermissionError:
            return [RefusedPicture(str(file), photos.Unreadable.NO_ACCESS)]
        except RecordingError:
            return [RefusedPicture(str(file), Unsuitable.NOT_A_CLIP)]

    def _from_clip(self, file: Path, pick: int | None) -> Sequence[Shot | RefusedPicture]:
        tracker = Tracker(self._pack, ZoneSettings())
        frames = takewhile(lambda frame: frame.time_s <= CLIP_READ_S, read_clip(file))
        results = [
            shot_of(f"{file} at {f.time_s:.1f} s", [t.face for t in tracker.follow(f)], pick)
            for f in _thinned(frames, lambda frame: frame)
        ]
        shots = [result for result in results if isinstance(result, Shot)]
        obstacles = Counter(
            result.reason for result in results if isinstance(result, RefusedPicture)
        )
        # Otherwise whoever happened to lean in for a moment would be enrolled.
        if obstacles[Unsuitable.TWO_FACES] > len(shots):
            return [RefusedPicture(str(file), Unsuitable.TWO_FACES)]
        return _best(shots, MOST_FROM_CLIP) or [RefusedPicture(str(file), _commonest(obstacles))]

    def portrait(self, shot: Shot) -> Portrait:
        # From the stored crop, so that a rebuild gives the same template.
        template = self._matcher.describe(unpack_face(shot.crop))
        origin = shot.file or shot.crop
        with origin.open("rb") if isinstance(origin, Path) else BytesIO(origin) as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
        return Portrait(shot.source, digest, shot.crop, template)


def faces_in_file(finder: FaceFinder, file: Path | bytes) -> list[Face]:
    """Decodes no more pixels than the main face needs."""
    image = photos.read_photo(file, _FIRST_READ_PX)
    faces, long_px = finder.in_photo(image), max(image.shape)
    width = faces[0].box.width if faces else 1
    may_be_reduced = _FIRST_READ_PX <= long_px < 2 * _FIRST_READ_PX
    if width >= _ENOUGH_FACE_PX or not may_be_reduced:
        return faces
    larger = photos.read_photo(file, int(long_px * max(_ENOUGH_FACE_PX / width, 1.9)))
    return faces if larger.shape == image.shape else finder.in_photo(larger)


def shot_from_bytes(
    finder: FaceFinder, name: str, photo: bytes, pick: int | None = None, *, alone: bool = False
) -> Shot | RefusedPicture:
    try:
        faces = faces_in_file(finder, photo)
    except photos.PhotoError as error:
        return RefusedPicture(name, error.reason, error.detail)
    if alone and len(faces) > 1:
        return RefusedPicture(name, Unsuitable.CROWDED)
    shot = shot_of(name, faces, pick)
    return shot if isinstance(shot, RefusedPicture) else shot._replace(file=photo)


def pictures_in(folder: Path) -> list[Path]:
    suffixes = PHOTO_SUFFIXES | CLIP_SUFFIXES
    return [file for file in listed(folder) if file.suffix.lower() in suffixes]


def shot_of(source: str, faces: Sequence[Face], pick: int | None = None) -> Shot | RefusedPicture:
    choices = rivals(faces)
    if not choices:
        return RefusedPicture(source, Unsuitable.NO_FACE)
    if len(choices) > 1:
        if pick is None or pick > len(choices):
            return RefusedPicture(source, Unsuitable.TWO_FACES, f"{len(choices)} to choose from")
        choices = [choices[pick - 1]]
    quality = assess(choices[0], FOR_ENROLMENT)
    if quality.flaw:
        return RefusedPicture(source, quality.flaw)
    crop = pack_face(choices[0])
    # On the stored crop, so that a rebuild of the templates finds the same.
    if is_covered(unpack_face(crop)):
        return RefusedPicture(source, Unsuitable.COVERED)
    return Shot(source, crop, quality.weight)


def _thinned(items: Iterable[T], frame_of: Callable[[T], Frame]) -> Iterator[T]:
    taken_s = -math.inf
    for item in items:
        if frame_of(item).time_s - taken_s >= _LOOK_EVERY_S:
            taken_s = frame_of(item).time_s
            yield item


def _stretches(items: Sequence[T], most: int) -> list[Sequence[T]]:
    edges = sorted({len(items) * step // most for step in range(most + 1)})
    return [items[start:end] for start, end in pairwise(edges)]


def _best(shots: Sequence[Shot], count: int) -> list[Shot]:
    """The best of each stretch, since neighbouring frames add nothing."""
    return [max(part, key=lambda shot: shot.weight) for part in _stretches(shots, count)]


def _commonest(obstacles: Counter[Reason]) -> Reason:
    """What was wrong with the face that was there says more than that it sometimes wasn't."""
    absent = (Unsuitable.NO_FACE, Unsuitable.NOBODY_CAME)
    return max(obstacles, key=lambda r: (r not in absent, obstacles[r]), default=Unsuitable.NO_FACE)
