"""Whose face is not enough by itself, as the gate's own matcher would find."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gate.errors import GateError
from gate.networks.contents import CONTENTS_FILE
from gate.site.site import Site
from gate.store.errors import StoreError
from gate.store.notes import Note
from gate.values.people import Person

_MOST_TEMPLATES_MADE = 200
"""More are lacking only after a change of recogniser, and the daemon makes those as it starts."""


class WeakFaces(NamedTuple):
    basis: str
    """All that the reasons depend on."""
    reasons: dict[int, str]


# Finding them loads the recogniser and every face, so the answer is kept until one changes.
_FOUND = Note[WeakFaces]("weak_faces", WeakFaces("", {}))
_finding = threading.Lock()


def why_face_is_weak(site: Site, person: Person, models: Path) -> str | None:
    """None if it is not, or if that can't be told, as without a model pack."""
    if site.store.faces.ids(person.id):
        with suppress(GateError, OSError), _finding:
            found, built = site.store.notes.get(_FOUND), (models / CONTENTS_FILE).stat().st_mtime
            basis = f"{site.store.faces.revision()} {built} {site.settings.recognition}"
            if found.basis != basis:
                found = WeakFaces(basis, _reasons(site, models))
                with suppress(StoreError):
                    site.store.notes.set(_FOUND, found)
            return found.reasons.get(person.id)
    return None


def _reasons(site: Site, models: Path) -> dict[int, str]:
    from gate.networks.pack import Pack
    from gate.recognition.match import MatchReason
    from gate.site.stored_matcher import StoredMatcher

    settings = site.settings.recognition
    matcher = StoredMatcher(site.store, Pack.open(models, site.settings.networks), settings)
    if len(site.store.faces.lacking_template(matcher.stamp)) > _MOST_TEMPLATES_MADE:
        raise GateError(MatchReason.LEARNING.words)
    matcher.catch_up()
    if (matcher.lowest_risk_one_in() or settings.risk_one_in) < settings.risk_one_in:
        everyones = matcher.obstacle() or MatchReason.RISK_UNSUPPORTED
        return dict.fromkeys(site.store.faces.counts(), everyones.words)
    alike = dict.fromkeys(matcher.gallery.look_alikes(), MatchReason.LOOK_ALIKE.words)
    return alike | dict.fromkeys(matcher.enrolled_covered, MatchReason.ENROLLED_COVERED.words)
