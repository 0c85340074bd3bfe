"""Deep features: CRC-GDS names the candidate, and a calibrated similarity must confirm it."""

from typing import cast

import cv2
import numpy as np

from gate.networks.runner import Network
from gate.recognition.calibration import Calibration
from gate.recognition.crc import crc_gds, unit
from gate.recognition.recogniser import Labels
from gate.values.faces import Floats, Image, View

SHORTLIST = 20
"""CRC-GDS runs among this many most similar people, so its cost doesn't grow with the gallery."""

ATOMS = 3
"""Everyone gets this many. With one for each photo, CRC favours whoever has the most photos."""

_RIDGE = 1.0
# With such a lead over everyone else CRC-GDS has nobody else to name, so its time is saved.
_CLEAR_LEAD = 0.25

# People of one kind, or seen by one camera, all score higher against each other by about the same
# amount. A few people can't show how much, so some is presumed until there are many.
_PRESUMED_SHARED = 0.07
_MANY_PEOPLE = 50
_DAMPING_PEOPLE = 4


def shared(similarities: Floats) -> float:
    """How like one face is to everyone but the nearest; damped, since a few may be so by chance."""
    others = float(similarities.sum() - similarities.max())
    return max(0.0, others / (len(similarities) + _DAMPING_PEOPLE))


def _with_room(table: Floats) -> Floats:
    # Rows that were never written take no memory.
    larger = np.empty((16 + 2 * len(table), *table.shape[1:]), np.float32)
    larger[: len(table)] = table
    return larger


class Dictionary:
    """Everyone's atoms and mean. One person changes without the others."""

    def __init__(self, calibration: Calibration) -> None:
        self._centred = calibration.centred
        self._people = 0
        self._atoms = np.empty((0, ATOMS, len(calibration.mean)), np.float32)
        self._means = np.empty((0, len(calibration.mean)), np.float32)

    @property
    def means(self) -> Floats:
        """(people, length), each of unit length."""
        return self._means[: self._people]

    def append(self, templates: Floats) -> None:
        row = self._people
        if row == len(self._means):
            self._atoms, self._means = _with_room(self._atoms), _with_room(self._means)
        centred = self._centred(templates)
        equal_parts = np.repeat(centred, ATOMS, axis=0).reshape(ATOMS, *centred.shape)
        self._atoms[row] = unit(equal_parts.sum(axis=1))
        self._means[row] = unit(centred.sum(axis=0))
        self._people += 1

    def remove(self, row: int) -> None:
        """The last person takes over the row."""
        self._people -= 1
        for table in (self._atoms, self._means):
            table[row] = table[self._people]
            table[self._people] = 0

    def scores(self, probes: Floats) -> Floats:
        """The cosine to each person less what is shared; nobody beats the one CRC-GDS names."""
        centred = self._centred(probes)
        similarities: Floats = centred @ self.means.T
        for probe, row in zip(centred, similarities, strict=True):
            row -= max(shared(row), _PRESUMED_SHARED * (1 - len(row) / _MANY_PEOPLE))
            if np.count_nonzero(row > row.max() - _CLEAR_LEAD) == 1:
                continue
            nearest = np.argpartition(row, max(0, len(row) - SHORTLIST))[-SHORTLIST:]
            atoms = self._atoms[nearest].reshape(-1, len(probe))
            labels = np.arange(len(atoms)) // ATOMS
            named = nearest[crc_gds(atoms, labels, probe[None], _RIDGE).argmin()]
            row[nearest[row[nearest] > row[named]]] = np.nextafter(row[named], np.float32(-2))
        return similarities


def embed(network: Network, aligned: Image) -> Floats:
    sized = cast(Image, cv2.resize(aligned, (network.size, network.size)))
    return unit(network(sized)[0].ravel())


class Deep:
    name = "deep"
    view = View.FIVE_POINT

    def __init__(self, network: Network, calibration: Calibration) -> None:
        self._network = network
        self._calibration = calibration

    @property
    def stamp(self) -> str:
        return f"deep 1 {self._network.stamp}"

    def template(self, aligned: Image) -> Floats:
        return embed(self._network, aligned)

    def fit(self, templates: Floats, labels: Labels) -> Dictionary:
        dictionary = Dictionary(self._calibration)
        for person in range(labels.max() + 1):
            dictionary.append(templates[labels == person])
        return dictionary
