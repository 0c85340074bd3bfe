"""Keeping the known view: learning it, storing it, and noticing when it is lost."""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from gate.config.zone import ZoneSettings
from gate.liveness.cells import CELLS, DIM_LEVEL, SAME, Cells, Mask, detailed, likeness
from gate.liveness.known_view import KnownView, ViewAlarm, ViewFileError
from gate.values.faces import Face, Floats, Frame
from gate.vision.zone import is_near

FIRST_VIEW_S = 2.0
"""So long with nobody there makes a first view."""

_FIRST_EVERY_S, _EVERY_S, _LONGEST_STEP_S = 0.39, 1.9, 10.0
# A view that showed last time, with nobody in it now, is checked less often.
_QUIET_EVERY_S = 5.9
_FILE_EVERY_S, _SAVE_EVERY_S = 1.0, 3600.0
_ALARM_AFTER_S = 30.0
# Someone who stands close hides much of the view, so time then counts for less.
_WITH_A_VISITOR = 0.25
# Of the cells that have detail both now and in the known view: the likeness that counts, the
# share under which the view is lost, and the share from which new things may join it.
_RESEMBLES, _LOST_BELOW, _ADOPTS_FROM = 0.6, 0.2, 0.5
_FEWEST_CELLS = 12
_LONGEST_NIGHT_S = 20 * 3600.0


def first_view(samples: Sequence[tuple[Cells, Sequence[Face]]]) -> KnownView:
    return KnownView.of(
        [cells.patterns * _clear(cells, faces)[:, None] for cells, faces in samples]
    )


def is_recognised(view: KnownView, cells: Cells, faces: Sequence[Face]) -> bool:
    """Whether one frame, as a whole, is of the known view."""
    return _share_in_frame(view, _in_place(view, cells, faces), faces) >= _LOST_BELOW


class ViewWatch:
    """Only a camera that never had a view takes one unasked. Without a file it is a recording's."""

    def __init__(self, zone: ZoneSettings, file: Path | None) -> None:
        self._zone, self._file = zone, file
        self._stamp: tuple[int, int] | None = None
        self._samples: list[tuple[Cells, Sequence[Face]]] = []
        self._last: Floats | None = None
        self._empty_since_s = self._sampled_s = self._read_s = self._saved_s = -math.inf
        self._lost_s = self._level = 0.0
        self._lit = False
        self.view: KnownView | None = None
        self.alarm: ViewAlarm | None = None
        self.night = True
        """Whether it was dim, or the white light on, when the view was last seen."""
        self.waived = False
        """Whether this is a recording that began with a face, and so has no view."""

    @property
    def learning(self) -> bool:
        return self.view is None and self.alarm is None and not self.waived

    def watch(self, frame: Frame, faces: Sequence[Face], *, lit: bool) -> None:
        """Most frames cost nothing. `lit` is whether the white light is on."""
        time_s = frame.time_s
        if self._file and abs(time_s - self._read_s) >= _FILE_EVERY_S:
            self._read(self._file, time_s)
        quiet = self._last is not None and not (faces or self._lost_s)
        every_s = _QUIET_EVERY_S if quiet else _EVERY_S
        if self.learning:
            self._begin(frame, faces)
        elif self.view and (step_s := abs(time_s - self._sampled_s)) >= every_s:
            self._sampled_s = time_s
            self._follow(self.view, Cells(frame.image), faces, min(step_s, _LONGEST_STEP_S), lit)
            if not (faces or self._lost_s) and abs(time_s - self._saved_s) >= _SAVE_EVERY_S:
                self._save(self.view, time_s)

    def _begin(self, frame: Frame, faces: Sequence[Face]) -> None:
        time_s = frame.time_s
        if self._samples and time_s - self._empty_since_s > FIRST_VIEW_S - 0.05:
            self.view, self._samples = first_view(self._samples), []
            self._sampled_s = time_s
            self.night = self._level < DIM_LEVEL
            self._save(self.view, time_s)
        elif faces and self._file is None:
            self.waived = True
        elif any(is_near(face, self._zone) for face in faces):
            self._samples = []
        elif not self._samples or time_s - self._sampled_s >= _FIRST_EVERY_S:
            self._empty_since_s = self._empty_since_s if self._samples else time_s
            cells, self._sampled_s = Cells(frame.image), time_s
            self._level = cv2.mean(cells.grey)[0]
            self._samples.append((cells, faces))

    def _follow(
        self, view: KnownView, cells: Cells, faces: Sequence[Face], seconds: float, lit: bool
    ) -> None:
        patterns, level = _in_place(view, cells, faces).patterns, cv2.mean(cells.grey)[0]
        last, self._last = self._last, patterns
        if last is None:
            return
        # Noise, leaves and people are never the same twice.
        steady = (likeness(last, patterns) >= SAME) & _clear(cells, faces)
        share = _share_seen(view, patterns, steady)
        dim = lit or level < DIM_LEVEL
        if share is not None and share >= _LOST_BELOW:
            view.follow(patterns, steady, seconds, adopting=share >= _ADOPTS_FROM)
            self._lost_s, self.alarm = 0, None
            if not faces:
                self.night, self._level, self._lit = dim, level, lit
            return
        # Night falls slowly, and a cover at once.
        if not dim or (not self._lost_s and level < self._level / 2 and lit == self._lit):
            self.night = False
        self._lost_s += seconds * (_WITH_A_VISITOR if faces else 1)
        patience_s = _LONGEST_NIGHT_S if self.night else _ALARM_AFTER_S
        if self._lost_s >= patience_s and not self.alarm:
            self.alarm = ViewAlarm.CAMERA_COVERED if share is None else ViewAlarm.CAMERA_MOVED

    def _read(self, file: Path, time_s: float) -> None:
        """At the start, and when a manager has accepted a new view."""
        self._read_s, stamp = time_s, _stamp(file)
        if stamp in (None, self._stamp):
            return
        self._stamp, self._saved_s = stamp, time_s
        try:
            self.view, self.alarm, self._lost_s = KnownView.load(file), None, 0
        except ViewFileError:
            # Learning afresh would take whatever is held before the camera.
            self.alarm = self.alarm if self.view else ViewAlarm.VIEW_UNREADABLE

    def _save(self, view: KnownView, time_s: float) -> None:
        self._saved_s = time_s
        if self._file and _stamp(self._file) in (None, self._stamp):
            # On a full or read-only disk the view lives on in memory.
            with suppress(OSError):
                view.save(self._file)
                self._stamp = _stamp(self._file)


def _in_place(view: KnownView, cells: Cells, faces: Sequence[Face]) -> Cells:
    """A creep that the cells can follow is left in, so that the view creeps with it."""
    return cells if _share_in_frame(view, cells, faces) >= _ADOPTS_FROM else view.aligned(cells)


def _share_in_frame(view: KnownView, cells: Cells, faces: Sequence[Face]) -> float:
    return _share_seen(view, cells.patterns, detailed(cells.patterns) & _clear(cells, faces)) or 0


def _share_seen(view: KnownView, patterns: Floats, among: Mask) -> float | None:
    """None if next to nothing shows where the view has detail."""
    compared = view.likeness(patterns)[among & view.detailed]
    if len(compared) >= _FEWEST_CELLS:
        return float(np.mean(compared >= _RESEMBLES))
    # A view with next to no detail can't be lost.
    return 1 if np.count_nonzero(view.detailed) < 2 * _FEWEST_CELLS else None


def _clear(cells: Cells, faces: Sequence[Face]) -> Mask:
    clear = np.ones(CELLS, bool)
    for face in faces:
        clear &= ~cells.under_person(face.box)
    return clear


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns
