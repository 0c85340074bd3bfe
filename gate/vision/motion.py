"""Whether a scene is worth searching for faces, at next to no cost."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from gate.config.zone import ZoneSettings
from gate.values.faces import Frame
from gate.vision.zone import zone_box

# A cell is the mean of 16 pixels. A face of 50 pixels in 640 covers about twelve cells.
_COLUMNS, _ROWS = 40, 30
_MIN_CHANGED_CELLS = 2
# A cell has changed when it is this many times as far off as the median cell, which is noise,
_NOISE_FACTOR = 7
# and at least by this share of the scene's brightness and this many grey levels.
_MIN_CHANGE_SHARE, _MIN_CHANGE_LEVELS = 0.03, 2.0
# Uneven or clipped light changes an edge by up to this share of its contrast.
_EDGE_SHARE = 0.15
# Light that has changed by this factor may show what was too dark or too bright.
_MAX_GAIN = 1.5
# A scene that has come to rest is searched again after pauses that grow.
_FIRST_PAUSE_S, _PAUSE_GROWTH, _LONGEST_PAUSE_S = 0.35, 8, 10.0


class _Sample(NamedTuple):
    cells: MatLike
    light: float


class MotionGate:
    """Compares with the scene as it was last searched, so that the slowest approach adds up."""

    def __init__(self, zone: ZoneSettings) -> None:
        self._zone = zone
        self._leeway: MatLike = np.zeros((_ROWS, _COLUMNS), np.float32)
        self._searched = self._last = _Sample(self._leeway, 0)
        self._searched_s = 0.0
        self._pause_s = _FIRST_PAUSE_S
        self.stirred_s = -math.inf
        """When something last moved."""

    def opens(self, frame: Frame, *, regardless: bool = False) -> bool:
        """Whether to search this frame. If so, later frames are compared with it."""
        cells = self._cells(frame)
        now = _Sample(cells, cv2.mean(cells)[0] + 1)
        last, self._last = self._last, now
        changed = regardless or self._differs(now, self._searched)
        # What has only added up is mostly the light. It gets one search, and stirs nothing.
        if regardless or (changed and (last is self._searched or self._differs(now, last))):
            self._pause_s, self.stirred_s = _FIRST_PAUSE_S, frame.time_s
        elif abs(frame.time_s - self._searched_s) >= self._pause_s:
            self._pause_s = min(self._pause_s * _PAUSE_GROWTH, _LONGEST_PAUSE_S)
        elif not changed:
            return False
        self._searched, self._searched_s = now, frame.time_s
        self._leeway = _EDGE_SHARE * _local(cells)
        return True

    def _cells(self, frame: Frame) -> MatLike:
        image = frame.image if frame.preview is None else frame.preview
        left, top, width, height = map(int, zone_box(image, self._zone))
        part = image[top : top + height + 1, left : left + width + 1]
        samples = cv2.resize(part, (2 * _COLUMNS, 2 * _ROWS), interpolation=cv2.INTER_LINEAR)
        cells = cv2.resize(samples, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
        if cells.ndim == 3:
            cells = cv2.cvtColor(cells, cv2.COLOR_BGR2GRAY)
        return cells.astype(np.float32)

    def _differs(self, now: _Sample, before: _Sample) -> bool:
        gain = before.light / now.light
        if not 1 / _MAX_GAIN < gain < _MAX_GAIN:
            return True
        change = _local(cv2.addWeighted(now.cells, gain, before.cells, -1, 0))
        floor = max(_MIN_CHANGE_LEVELS, _MIN_CHANGE_SHARE * before.light)
        beyond = cv2.subtract(change, self._leeway)
        if cv2.minMaxLoc(beyond)[1] <= floor:
            return False
        noise = min(np.sort(change, axis=None)[change.size // 2], floor)
        changed = beyond > max(floor, _NOISE_FACTOR * noise)
        return bool(np.count_nonzero(changed) >= _MIN_CHANGED_CELLS)


def _local(cells: MatLike) -> MatLike:
    """Light drifts over wide areas, and noise is in single cells. A face lies between."""
    return cv2.absdiff(cv2.blur(cells, (2, 2)), cv2.blur(cells, (8, 8)))
