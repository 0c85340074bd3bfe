"""Whether the whole picture moves. A gate's view stands still; a print that fills it can't."""

import math

import cv2
import numpy as np

from gate.liveness.cells import SIZE, Cells
from gate.liveness.patch import blurred, slopes
from gate.values.faces import Box, Floats

_DOWN, _ACROSS = np.indices(SIZE[::-1], np.float32) / 80
# Neighbouring rows are alike, so every other one is enough to fit a motion.
_SOME = np.s_[..., ::2, :]
_PLANES = np.stack([_ACROSS - 1, _DOWN - 0.75])[_SOME].copy()
# A plain or striped view makes some of the fit's rows zero, or alike but for rounding.
_RIDGE, _STEADIED = 1e-3 * np.eye(8), 1 + 1e-4 * np.eye(8)
# Two small products give the means of 12 by 9 blocks far sooner than resizing does.
_COLUMNS, _ROWS = (
    cv2.resize(np.eye(side, dtype=np.float32), (blocks, side), interpolation=cv2.INTER_AREA)
    for side, blocks in zip(SIZE, (12, 9), strict=True)
)
# Blocks of plain wall tell nothing, and people may cover most of the others.
_PLAINEST, _STILLEST = 36, 7
# In this picture's pixels: the shift that noise imitates, and the one that is plainly a drift.
_NOISE_PX, _ADRIFT_PX = 0.175, 0.2
# One motion explains less than the first share of what people change, and more than the second
# of what a creeping picture does.
_CREEP_SHARES = 0.22, 0.32
# Noise and exposure imitate a smaller shift of a face. A larger one shows as a loss of likeness.
_SWAY_PX, _FAR_LIKENESS = 0.045, 0.7
# When everything shifts alike, the stillest blocks show more than this share of it.
_VIEW_PER_SWAY = 0.1


class ViewDrift:
    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        small = cv2.pyrDown(cells.twice_grey).astype(np.float32)
        self._detail = small - blurred(small, 2.5)
        self._slopes = np.array(slopes(self._detail))
        self._strength = _by_block(np.square(self._detail))

    def adrift(self, other: "ViewDrift") -> float:
        """From 0, for a fixed view, to 1."""
        change, edges, energy = self._against(other)
        shifted = self._least_shift_px(other, change, edges, energy) / _ADRIFT_PX
        if shifted >= 1:
            return 1
        both = self._detail[_SOME] + other._detail[_SOME]
        share = _in_one_motion(change[_SOME], both, edges[_SOME], energy[_SOME])
        low, high = _CREEP_SHARES
        return max(shifted, min((share - low) / (high - low), 1), 0)

    def swayed(self, other: "ViewDrift", face: Box, *, alone: bool) -> bool:
        """Whether the face has moved at all, and if `alone` then without the whole view."""
        sway_px = self._sway_px(other, face)
        if sway_px < _SWAY_PX or not alone:
            return sway_px >= _SWAY_PX
        view_px = self._least_shift_px(other, *self._against(other))
        return view_px < min(_VIEW_PER_SWAY * sway_px, _ADRIFT_PX / 2)

    def _sway_px(self, other: "ViewDrift", face: Box) -> float:
        left, top, width, height = map(round, self._cells.small(face))
        part = np.s_[..., max(top, 0) : top + height, max(left, 0) : left + width]
        one, two = self._detail[part].ravel(), other._detail[part].ravel()
        edges = (self._slopes[part] + other._slopes[part]).reshape(2, -1) / 2
        shifts_px = np.abs(edges @ (two - one)) / (np.vecdot(edges, edges) + 1e-3)
        far = one @ two < _FAR_LIKENESS * math.sqrt((one @ one) * (two @ two))
        return math.inf if far else float(shifts_px.max())

    def _against(self, other: "ViewDrift") -> tuple[Floats, Floats, Floats]:
        edges = (self._slopes + other._slopes) * np.float32(0.5)
        squares = np.square(edges)
        return other._detail - self._detail, edges, squares[0] + squares[1]

    def _least_shift_px(
        self, other: "ViewDrift", change: Floats, edges: Floats, energy: Floats
    ) -> float:
        """How far the stillest blocks have moved. Exact only while it is small."""
        energy = _by_block(energy) + 1e-3
        small = np.hypot(*_by_block(change * edges)) / energy
        # A larger shift shows only as a loss of likeness, and so does noise.
        unlike = np.sqrt(self._strength * other._strength) - _by_block(self._detail * other._detail)
        large = np.sqrt(2 * np.abs(unlike) / energy) - _NOISE_PX
        shifts = np.maximum(small, large).take(energy.argsort(axis=None)[_PLAINEST:])
        return float(np.sort(shifts)[_STILLEST])


def _in_one_motion(change: Floats, both: Floats, edges: Floats, energy: Floats) -> float:
    """The share of the change, exposure aside, that one small affine motion explains."""
    evenly = 1 / np.sqrt(cv2.blur(energy, (13, 7)) + 9)
    rows = np.empty((8, *change.shape), np.float32)
    for row, values in zip((0, 1, 4, 7), (both, *edges, change), strict=True):
        np.multiply(values, evenly, out=rows[row])
    for row in (1, 4):
        np.multiply(_PLANES, rows[row], out=rows[row + 1 : row + 3])
    flat = rows.reshape(len(rows), -1)
    products = (flat @ flat.T) * _STEADIED + _RIDGE
    # Cholesky's last row splits the change among the rows before it, each taken in turn.
    _, *motion, left = np.square(np.linalg.cholesky(products)[-1]).tolist()
    return float(sum(motion) / (sum(motion) + left))


def _by_block(values: Floats) -> Floats:
    return np.asarray(_ROWS.T @ values @ _COLUMNS, np.float32)
