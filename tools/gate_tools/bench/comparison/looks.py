"""One whole look at a frame: beside the peers, and with few and many people enrolled."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import islice
from time import process_time

import numpy as np

from gate.cli.output import progress
from gate.config.zone import ZoneSettings
from gate.liveness.bands import Bands
from gate.liveness.cells import Cells
from gate.liveness.evidence import Evidence
from gate.liveness.known_view import KnownView
from gate.liveness.texture import Texture, is_grey
from gate.networks.helper import HelperThread
from gate.site.site import open_site
from gate.site.stored_matcher import open_matcher
from gate.values.faces import Frame
from gate.vision.quality import assess
from gate.vision.tracker import Tracker
from gate.visits.looks import Looks
from gate_tools.bench.comparison.footage import VISIT_S, VisitClip
from gate_tools.bench.comparison.peers import DLIB, OPENCV, TUNED
from gate_tools.bench.comparison.results import (
    Clock,
    Result,
    Skipped,
    Spread,
    latency_clock,
    timed_ms,
    versus,
)
from gate_tools.bench.comparison.stage import FEW, MANY, USUAL, Stage, on_cores, opencv_threads

_TARGETS = {OPENCV: 2.0, DLIB: 10.0}
_TUNED_ALONE, _TUNED_TOGETHER = 2.5, 2.0
_MOST_SLOWDOWN = 1.2
_FRAMES_EACH = 5
_FEWEST_SAMPLES = 40


class WholeLook:
    """Every step that the daemon can take for a frame. In a visit it seldom needs them all.

    It has the default settings, under which other cores run the networks beside the cues.
    """

    def __init__(self, stage: Stage, people: int, threads: int) -> None:
        with open_site(stage.state(people)) as site:
            self.matcher = open_matcher(site, stage.pack)
        self._stage, self._tracker = stage, Tracker(stage.pack, ZoneSettings())
        with on_cores(threads):
            self._helper = HelperThread()
            self._texture = Texture(stage.pack) if stage.liveness else None

    def times_ms(self, clip: VisitClip, clock: Clock, *, anew: bool = True) -> list[float]:
        """For each frame but the first, which has nothing earlier to show movement against."""
        view = KnownView.of([Cells(self._stage.view(clip)).patterns])
        evidence = Evidence(self._texture) if self._texture else None
        looks, times = Looks(self.matcher, self._helper), list[float]()
        for frame in _first_frames(clip):
            # A face that is lost has to be detected anew.
            if anew or not times:
                self._tracker.follow(Frame(np.zeros_like(frame.image), frame.time_s))
            times.append(timed_ms(clock, partial(self._look, frame, looks, evidence, view)))
        return times[1:]

    def _look(self, frame: Frame, looks: Looks, evidence: Evidence | None, view: KnownView) -> None:
        for track in self._tracker.follow(frame)[:1]:
            looks.begin(face := track.face)
            weight = assess(face).weight
            if evidence:
                is_grey(face.image)
                around = evidence.add(face).surroundings(view)
                evidence.study()
                evidence.signs(Bands().movement, fixed_view=True)
                around.suffice(around.seen & ~around.behind_edges())
                # On one core the texture's networks run only once their scores are asked for.
                _ = evidence.textures
            looks.look_at(face, weight)


def look(stage: Stage) -> Iterator[Result]:
    """Detection, landmarks, quality, every liveness cue, features and the match among 1,000."""
    for threads in stage.thread_counts:
        whole, clock = WholeLook(stage, USUAL, threads), latency_clock(threads)
        ours, followed = list[float](), list[float]()
        theirs: dict[str, list[float]] = defaultdict(list)
        used: dict[str, list[float]] = defaultdict(list)
        for clip in _runs(stage, "Looks"):
            ours += whole.times_ms(clip, clock)
            for name, peer in stage.peers.items():
                frames, began_cpu_s = _first_frames(clip), process_time()
                with opencv_threads(threads):
                    times = [timed_ms(clock, partial(peer.look, f.image)) for f in frames]
                theirs[name] += times[1:]
                used[name].append(1000 * (process_time() - began_cpu_s) / sum(times))
            followed += whole.times_ms(clip, clock, anew=False)
        # Other load takes cores from a peer, which would flatter Gate unseen.
        busy = ", ".join(f"{name} {np.mean(cores):.1f}" for name, cores in used.items())
        note = f"cores kept busy, of {threads}: {busy}" if threads > 1 and busy else None
        targets = _TARGETS | {TUNED: _TUNED_ALONE if threads == 1 else _TUNED_TOGETHER}
        yield from versus("One whole look", "ms", threads, ours, theirs, targets, note)
        tuned = {name: times for name, times in theirs.items() if name == TUNED}
        yield from versus("The same, following the face", "ms", threads, followed, tuned, {})


def gallery(stage: Stage) -> Iterator[Result]:
    times: dict[int, list[float]] = defaultdict(list)
    wholes = {people: WholeLook(stage, people, 1) for people in (FEW, MANY)}
    for turn, clip in enumerate(_runs(stage, "Galleries")):
        for people in sorted(wholes, reverse=bool(turn % 2)):
            times[people] += wholes[people].times_ms(clip, latency_clock(1))
    few, many = Spread.of(times[FEW]), Spread.of(times[MANY])
    target, met = f"under {_MOST_SLOWDOWN}x", many.mean <= _MOST_SLOWDOWN * few.mean
    measure = f"A look among {len(wholes[FEW].matcher.gallery)} people"
    yield Result(measure, "ms", few, 1, f"Gate among {MANY:,}", many, target, met)


def _runs(stage: Stage, description: str) -> Iterator[VisitClip]:
    """Each contender gets a few frames in a row, so that its weights are in the caches."""
    rounds = -(-_FEWEST_SAMPLES // (_FRAMES_EACH * len(stage.timed)))
    return progress(stage.timed * rounds, description)


def _first_frames(clip: VisitClip) -> list[Frame]:
    frames = list(islice(clip.frames(VISIT_S), 1 + _FRAMES_EACH))
    if len(frames) < 2:
        raise Skipped(f"{clip.path} ends with its first usable frame. Give a longer clip.")
    return frames
