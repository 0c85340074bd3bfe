"""What the measures share: the footage, the stores, the networks and the peers."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import cv2

from gate.config.networks import NetworkSettings
from gate.config.recognition import RecognitionSettings
from gate.errors import GateError
from gate.networks.pack import Pack
from gate.operations.enrolment.portraits import Portrait, PortraitFinder
from gate.operations.enrolment.refusals import RefusedPicture
from gate.operations.enrolment.registrar import EnrolmentError, Registrar
from gate.operations.people.consent import new_consent
from gate.recognition.matcher import Matcher
from gate.site.site import open_site
from gate.site.stored_matcher import open_matcher
from gate.values.faces import Face, Image
from gate.values.people import Person
from gate.vision.finder import FaceFinder
from gate_tools.bench.comparison.footage import VisitClip, film_portrait, usable_clips, usable_face
from gate_tools.bench.comparison.peers import DLIB, OPENCV, TUNED, FaceRecognition, OpenCv, Peer
from gate_tools.bench.population import CONSENT, new_gate, pad
from gate_tools.evaluate.liveness.lead_in import empty_view

FEW, USUAL, MANY = 10, 1000, 10_000
_FEWEST_TIMED = 4

P = TypeVar("P")


class Stage(ExitStack):
    """Everything has Gate's default settings, in scratch folders that go when it closes."""

    def __init__(
        self,
        models: Path,
        footage: Path | None,
        source: Path | None,
        photos: Path | None,
        most: int,
    ) -> None:
        super().__init__()
        self.models, self._source, self.photos = models, source, photos
        self.pack = Pack.open(models)
        self.liveness = self.pack.has("liveness_near")
        self.thread_counts = sorted({1, len(os.sched_getaffinity(0))})
        self.skipped: dict[str, str] = {}
        """Why each peer that was left out was."""
        self.filmed = footage is not None
        self.scratch = Path(self.enter_context(TemporaryDirectory(prefix="gate-bench-")))
        self._finder = FaceFinder(self.pack)
        path = footage or film_portrait(self.scratch / "portrait")
        clips, self.unusable = usable_clips(path, self._finder)
        people: dict[Path, list[VisitClip]] = {}
        for clip in clips:
            people.setdefault(clip.path.parent, []).append(clip)
        self._enrolled = [first for first, *_ in people.values()]
        self.visits = [clip for own in people.values() for clip in own[1:] or own]
        """Each folder is a person, whose first clip enrols them and whose others are visits."""
        count = min(most, max(len(self.visits), _FEWEST_TIMED))
        self.timed = [self.visits[n * len(self.visits) // count] for n in range(count)]
        """Those of the visits that the peers see too; a few are repeated."""
        self._states: dict[tuple[int, bool], Path] = {}
        self._views: dict[VisitClip, Image] = {}

    def face(self, clip: VisitClip) -> Face:
        face = usable_face(self._finder, next(clip.frames(0)).image)
        assert face
        return face

    def view(self, clip: VisitClip) -> Image:
        """What the camera saw before the visit: its first frame, with the people painted out."""
        if clip not in self._views:
            self._views[clip] = empty_view([next(clip.frames(0)).image], self._finder)
        return self._views[clip]

    @cached_property
    def _portraits(self) -> list[list[Portrait | RefusedPicture]]:
        portrait_finder = PortraitFinder(self.pack, Matcher(self.pack, RecognitionSettings()))
        return [portrait_finder.from_path(clip.path) for clip in self._enrolled]

    def state(self, people: int, *, residents: bool = True) -> Path:
        """A gate with that many people: the footage's, unless they are strangers, and noise."""
        if (people, residents) not in self._states:
            state = new_gate(self.scratch / f"{people}-{residents}", self.pack)
            with open_site(state) as site:
                matcher = open_matcher(site, self.pack)
                registrar, consent = Registrar(site, matcher), new_consent(site, CONSENT)
                for number, pictures in enumerate(self._portraits if residents else []):
                    # Their visits are then a stranger's, which the notes show.
                    with suppress(EnrolmentError):
                        registrar.enrol(Person(f"Filmed {number}"), {"consent": consent}, pictures)
                pad(site, people, matcher.stamp, len(matcher.describe(self.face(self.visits[0]))))
            self._states[people, residents] = state
        return self._states[people, residents]

    def networks(self, threads: int) -> Pack:
        return Pack.open(self.models, NetworkSettings(threads=threads))

    @cached_property
    def opencv(self) -> dict[str, OpenCv]:
        make = partial(OpenCv, self._source, USUAL, liveness=self.liveness)
        return self._those_here(
            {OPENCV: partial(make, tuned=False), TUNED: partial(make, tuned=True)}
        )

    @cached_property
    def peers(self) -> dict[str, Peer]:
        return {**self.opencv, **self._those_here({DLIB: partial(FaceRecognition, USUAL)})}

    def _those_here(self, makers: dict[str, Callable[[], P]]) -> dict[str, P]:
        made = {}
        for name, make in makers.items():
            try:
                made[name] = make()
            except GateError as error:
                self.skipped[name] = " ".join(str(error).split("\n"))
        return made


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """What is made or started meanwhile finds a machine of so many cores."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


@contextmanager
def opencv_threads(count: int) -> Iterator[None]:
    """For a peer's turn. Gate keeps OpenCV to one thread, and gives the cores to its networks."""
    cv2.setNumThreads(count)
    try:
        yield
    finally:
        cv2.setNumThreads(1)
