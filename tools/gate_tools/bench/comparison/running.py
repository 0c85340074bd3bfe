"""The whole daemon: how soon it opens, what it needs, and whether an enrolment holds it up."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import cast

import cv2
import numpy as np

from gate.cli.output import progress
from gate.config.settings import load_settings
from gate.daemon.records import Records
from gate.daemon.run_output import Row
from gate.daemon.service import play_recording
from gate.hardware.recordings import FOLDER_FRAMES_PER_S
from gate.liveness.view_watch import FIRST_VIEW_S
from gate.site.site import open_site
from gate.site.stored_matcher import open_matcher
from gate.values.faces import Frame, Image
from gate.visits.origin import Recording
from gate.visits.visit_tracker import VisitTracker
from gate_tools.bench.comparison.footage import FRAMES_PER_S, VISIT_S, VisitClip
from gate_tools.bench.comparison.peers import OPENCV, TUNED, Peer
from gate_tools.bench.comparison.results import Result, Skipped, Spread, timed_ms, versus
from gate_tools.bench.comparison.scenes import noisy
from gate_tools.bench.comparison.stage import MANY, USUAL, Stage, on_cores
from gate_tools.bench.comparison.watching import scenes
from gate_tools.bench.population import CONSENT
from gate_tools.evaluate.liveness.lead_in import after

_MEDIAN_WAIT_S, _P95_WAIT_S = 0.3, 1.0
_UNPROMPTED_PERCENT = 97
_MOST_MB = 220
_IDLE_TARGET, _FOLDER_TARGET = {TUNED: 10.0}, {OPENCV: 10.0}
_PLAYED_S, _BETWEEN_S = 10, 2
# The camera opens before the networks have loaded.
_SETTLING_S, _IDLE_S, _PEERS_IDLE_S = 10, 20, 3
_PEERS_SHARE = 7


def relay(stage: Stage) -> Iterator[Result]:
    """Each visit after its empty view, on the footage's own clock and at its own frame rate."""
    state, waits, unprompted = stage.state(USUAL), [], 0
    with open_site(state) as site:
        matcher = open_matcher(site, stage.pack)
    for clip in progress(stage.visits, "Openings"):
        lead_in = after([(stage.view(clip), FIRST_VIEW_S)], list(clip.frames(0)))[:-1]
        frames = partial(_led_in, lead_in, clip)
        records, rows = Records(state, load_settings(state)), list[Row]()
        play_recording(records, stage.models, frames(), rows.append)
        pulses = [row["at_s"] for row in rows if row["type"] == "relay" and row["on"]]
        waits += [round(at_s - FIRST_VIEW_S, 3) for at_s in pulses[:1]]
        # The daemon's rows don't say who was prompted.
        tracker = VisitTracker(records.settings, stage.pack, matcher, Recording())
        first = next((visit for frame in frames() for visit in tracker.see(frame)), None)
        unprompted += bool(pulses and first and not first.prompted and waits[-1] <= VISIT_S)
    if not waits:
        raise Skipped("No visit opened the gate. Give --footage a clip of a live face.")
    spread, visits = Spread.of(waits), len(stage.visits)
    target = f"median {_MEDIAN_WAIT_S}, p95 {_P95_WAIT_S:g}"
    met = spread.median <= _MEDIAN_WAIT_S and spread.p95 <= _P95_WAIT_S
    note = f"{len(waits)} of {visits} visits opened"
    yield Result("First usable frame to relay", "s", spread, target=target, met=met, note=note)
    percent = 100 * unprompted / visits
    yield Result(
        f"Visits that open unprompted in {VISIT_S} s",
        "%",
        Spread.of([percent]),
        target=str(_UNPROMPTED_PERCENT),
        met=percent >= _UNPROMPTED_PERCENT,
        note=f"{unprompted} of {visits}",
    )


def _led_in(lead_in: list[Frame], clip: VisitClip) -> Iterator[Frame]:
    for frame in chain(lead_in, clip.frames(_PLAYED_S)):
        yield Frame(frame.image, frame.time_s + FIRST_VIEW_S)


def folder(stage: Stage) -> Iterator[Result]:
    """`gate run` from start to exit. A peer does the same for each file, so it reads only some."""
    (frames := stage.scratch / "visits").mkdir()
    files, step = list[Path](), round(FRAMES_PER_S / FOLDER_FRAMES_PER_S)
    for clip in stage.visits:
        between = [stage.view(clip)] * round(_BETWEEN_S * FOLDER_FRAMES_PER_S)
        for image in clip.visit()[::step] + between:
            files.append(frames / f"{len(files)}.jpg")
            cv2.imwrite(str(files[-1]), image)
    words = "run", "--source", frames, "--models", stage.models, "--state", stage.state(USUAL)
    began = os.times()
    with on_cores(1), _run("gate", *words, "--mock-gpio", "--json") as run:
        printed = run.communicate()[0]
    ended = os.times()
    if run.returncode:
        raise Skipped("`gate run` did not play the folder to its end.")
    ours_s = ended.children_user + ended.children_system
    ours_s -= began.children_user + began.children_system
    theirs = {
        name: [
            fmean(timed_ms(time.process_time, partial(_read_and_look, peer, file)) for file in some)
        ]
        for name, peer in stage.opencv.items()
        for some in [files[::_PEERS_SHARE]]
    }
    granted = json.loads(printed.splitlines()[-1])["granted"]
    note = f"{len(files)} files, {len(stage.visits)} visits, {granted} let in"
    ours = [1000 * ours_s / len(files)]
    yield from versus("A JPEG of a folder", "CPU ms", 1, ours, theirs, _FOLDER_TARGET, note)


def _read_and_look(peer: Peer, file: Path) -> None:
    peer.look(cast(Image, cv2.imread(str(file))))


def daemon(stage: Stage) -> Iterator[Result]:
    """In a process of its own and in real time, on a camera that plays files."""
    (scene,), random = scenes(stage, 1), np.random.default_rng(0)
    visits = (noisy(image, 1, random) for clip in stage.timed[:2] for image in clip.visit())
    (camera := stage.scratch / "camera").mkdir()
    for number, image in enumerate(chain(scene.empty(_SETTLING_S + _IDLE_S), visits)):
        cv2.imwrite(str(camera / f"{number}.jpg"), image)
    words = stage.state(USUAL), stage.models, camera
    used = json.loads(_run("gate_tools.bench.replay", *words).communicate()[0] or "null")
    if not used:
        raise Skipped("The daemon did not run to the end of the footage.")
    peak_mb = used["peak_mb"]
    measure, target = f"Daemon's peak memory, {USUAL:,} people", f"under {_MOST_MB}"
    yield Result(measure, "MB", Spread.of([peak_mb]), target=target, met=peak_mb < _MOST_MB)
    ours = used["frames_cpu_ms"][_SETTLING_S * FRAMES_PER_S :][: _IDLE_S * FRAMES_PER_S - 1]
    empty = list(scene.empty(_PEERS_IDLE_S))
    theirs = {
        name: [timed_ms(time.process_time, partial(_wait_and_look, peer, each)) for each in empty]
        for name, peer in stage.opencv.items()
    }
    note = f"{np.mean(ours) * FRAMES_PER_S / 10:.1f}% of a core"
    yield from versus("An empty frame, whole daemon", "CPU ms", 1, ours, theirs, _IDLE_TARGET, note)


def _wait_and_look(peer: Peer, image: Image) -> None:
    """At the camera's pace, as the daemon is: waking up costs both of them time."""
    time.sleep(-time.monotonic() % (1 / FRAMES_PER_S))
    peer.look(image)


def enrolment(stage: Stage) -> Iterator[Result]:
    """The daemon's refresh before each frame, while `gate enroll` runs beside it."""
    state, clip = stage.state(MANY, residents=False), stage.visits[0]
    with open_site(state) as site:
        began_s = time.perf_counter()
        matcher = open_matcher(site, stage.pack)
        loading_ms, before = 1000 * (time.perf_counter() - began_s), len(matcher.gallery)
        words = "enroll", "Newcomer", clip.path, "--consent", CONSENT, "--models", stage.models
        enroll, pauses, ended = _run("gate", *words, "--state", state), [], False
        while not ended:
            ended = enroll.poll() is not None
            pauses.append(timed_ms(time.perf_counter, matcher.refresh))
            time.sleep(0.005)
        enroll.communicate()
        if len(matcher.gallery) != before + 1:
            raise Skipped(f"`gate enroll` added nobody from {clip.path}. Give a sharper clip.")
    frame_ms = 1000 / FRAMES_PER_S
    yield Result(
        f"Longest pause, enrolling among {MANY:,}",
        "ms",
        Spread.of([max(pauses)]),
        target=f"under {frame_ms:.0f}",
        met=max(pauses) < frame_ms,
        note=f"loading everyone takes {loading_ms:.0f} ms",
    )


def _run(module: str, *words: object) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-m", module, *map(str, words)]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
