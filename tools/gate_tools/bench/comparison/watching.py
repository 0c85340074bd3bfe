"""The processor time that visits and an empty scene take, with the daemon's own tracker."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice

import numpy as np

from gate.cli.output import progress
from gate.config.zone import ZoneSettings
from gate.liveness.view_watch import FIRST_VIEW_S
from gate.operations.commissioning.liveness import stored_bands
from gate.site.site import open_site
from gate.site.stored_matcher import open_matcher
from gate.values.faces import Frame, Image
from gate.vision.tracker import Tracker
from gate.visits.origin import Recording
from gate.visits.visit import Visit
from gate.visits.visit_tracker import VisitTracker
from gate_tools.bench.comparison.footage import FRAMES_PER_S, VISIT_S
from gate_tools.bench.comparison.peers import OPENCV
from gate_tools.bench.comparison.results import Result, Spread, timed_ms, versus
from gate_tools.bench.comparison.scenes import Scene, noisy
from gate_tools.bench.comparison.stage import USUAL, Stage, on_cores, opencv_threads

VISIT_TARGET, IDLE_TARGET = {OPENCV: 8.0}, {OPENCV: 30.0}

# Sensor noise in grey levels, and the share of the footage's light: day, dusk and night.
CONDITIONS = (2.0, 1.0), (4.0, 0.6), (8.0, 0.35)
_REPEAT_NOISE = 1.0
_IDLE_S, _SETTLING_S, _PEER_S = 30, 3, 3
_WALKS_S = 1, 2, 4
_ARRIVALS = 18


class Watch(ExitStack):
    """What the daemon does for each frame: read the store's changes, and look."""

    def __init__(self, stage: Stage, threads: int, *, residents: bool = True) -> None:
        super().__init__()
        pack = stage.networks(threads)
        self._site = self.enter_context(open_site(stage.state(USUAL, residents=residents)))
        self._matcher = open_matcher(self._site, pack)
        start = partial(VisitTracker, self._site.settings, pack, self._matcher, Recording())
        self._start = on_cores(threads)(start)
        self.visit_tracker = self._start()
        self.visits: list[Visit] = []
        self._time_s = 0.0

    def restart(self, view: Image | None = None) -> None:
        """With nothing remembered of the last visitor, and perhaps a view to know."""
        self.visit_tracker, self.visits = self._start(), []
        if view is not None:
            self.times_ms([view] * round((FIRST_VIEW_S + 0.5) * FRAMES_PER_S))

    def times_ms(self, images: Iterable[Image]) -> list[float]:
        return [timed_ms(time.process_time, partial(self._see, image)) for image in images]

    def _see(self, image: Image) -> None:
        self._time_s += 1 / FRAMES_PER_S
        self._matcher.refresh()
        self.visit_tracker.bands = stored_bands(self._site)
        self.visits += self.visit_tracker.see(Frame(image, self._time_s))


def peer_times_ms(stage: Stage, images: list[Image], threads: int) -> dict[str, list[float]]:
    with opencv_threads(threads):
        return {
            name: [timed_ms(time.process_time, partial(peer.look, image)) for image in images]
            for name, peer in stage.opencv.items()
        }


def visit(stage: Stage) -> Iterator[Result]:
    """The same frames as a resident's and, with nobody of the footage enrolled, a stranger's."""
    random = np.random.default_rng(0)
    for threads in stage.thread_counts:
        totals: dict[str, list[float]] = defaultdict(list)
        outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        with Watch(stage, threads) as known, Watch(stage, threads, residents=False) as unknown:
            for clip in progress(stage.timed, "Visits"):
                images = [noisy(image, _REPEAT_NOISE, random) for image in clip.visit()]
                for who, watch in (("resident", known), ("stranger", unknown)):
                    watch.restart(stage.view(clip))
                    totals[who].append(sum(watch.times_ms(images)))
                    first = watch.visits[0].reason.code if watch.visits else "undecided"
                    outcomes[who][first] += 1
                for name, times in peer_times_ms(stage, images, threads).items():
                    totals[name].append(sum(times))
        theirs = {name: totals[name] for name in stage.opencv}
        for who, counts in outcomes.items():
            measure, target = f"A {who}'s visit of {VISIT_S} s", VISIT_TARGET
            if who == "resident" and stage.liveness and not stage.filmed:
                measure, target = f"A resident's picture for {VISIT_S} s", {}
            note = ", ".join(f"{count} {code}" for code, count in counts.most_common())
            yield from versus(measure, "CPU ms", threads, totals[who], theirs, target, note)


def idle(stage: Stage) -> Iterator[Result]:
    """A peer does the same for every empty frame, so it sees only some of them."""
    for threads in stage.thread_counts:
        ours: list[float] = []
        theirs: dict[str, list[float]] = defaultdict(list)
        with Watch(stage, threads) as watch:
            for scene in progress(scenes(stage, len(CONDITIONS)), "Empty scenes", len(CONDITIONS)):
                watch.restart()
                watch.times_ms(scene.empty(_SETTLING_S))
                images = scene.empty(_IDLE_S)
                while block := list(islice(images, _PEER_S * FRAMES_PER_S)):
                    ours += watch.times_ms(block)
                    sample = block[:: FRAMES_PER_S // 3]
                    for name, times in peer_times_ms(stage, sample, threads).items():
                        theirs[name] += times[1:]
        yield from versus("An empty frame", "CPU ms", threads, ours, theirs, IDLE_TARGET)


def arrivals(stage: Stage) -> Iterator[Result]:
    """One is missed if a search would find the face once it is near, and Gate is not on it."""
    missed = unseeable = 0
    with Watch(stage, 1) as watch:
        for turn, scene in enumerate(progress(scenes(stage, _ARRIVALS), "Arrivals", _ARRIVALS)):
            watch.restart()
            watch.times_ms(scene.empty(_SETTLING_S + 0.5))
            walk_s = _WALKS_S[turn // len(CONDITIONS) % len(_WALKS_S)]
            watch.times_ms(images := list(scene.arrival(walk_s, ZoneSettings().min_face_px)))
            if not any(map(scene.is_newcomer, watch.visit_tracker.faces)):
                fresh = Tracker(stage.pack, ZoneSettings()).follow(Frame(images[-1], 0))
                seeable = any(scene.is_newcomer(track.face) for track in fresh)
                missed, unseeable = missed + seeable, unseeable + (not seeable)
    note = f"{unseeable} more too dark or noisy for any search to find" if unseeable else None
    measure = f"Arrivals missed, of {_ARRIVALS - unseeable}"
    yield Result(measure, gate=Spread.of([missed]), target="0", met=not missed, note=note)


def scenes(stage: Stage, count: int) -> Iterator[Scene]:
    """Spread over the clips, in each of the conditions by turns."""
    for number in range(count):
        clip = stage.visits[number * len(stage.visits) // count]
        yield Scene(stage.face(clip), *CONDITIONS[number % len(CONDITIONS)], seed=number)
