"""A spoof counts against a face even after the daemon has started again."""

import time

import pytest

from gate.daemon.vision.frame_watcher import FrameWatcher
from gate.daemon.vision.messages import SeenFace
from gate.entry.doorkeeper import Doorkeeper
from gate.networks.pack import Pack
from gate.recognition.match import MatchReason
from gate.values.faces import Frame
from gate.vision.finder import FaceFinder
from gate.vision.stored_face import pack_face
from gate.visits.origin import LiveCamera
from gate.visits.visit import VisitReason
from tests.sites import enrol, make_site, recorded
from tests.visits import street


@pytest.mark.parametrize(
    ("refusal", "minutes", "code"),
    [
        (VisitReason.SPOOF, 4, "spoofed_lately"),
        (VisitReason.SPOOF, 6, "matched"),
        (MatchReason.TOO_FEW_LOOKS, 1, "matched"),
    ],
)
def test_a_restart_does_not_end_the_lock(tmp_path, pack, orl, refusal, minutes, code):
    networks = Pack.open(street.fooled_pack(pack, tmp_path / "pack"))
    visitor, view, told = (
        street.Visitor(orl / "s3/1.pgm", FaceFinder(networks)),
        street.street(1),
        [],
    )
    with make_site(tmp_path / "state") as site:
        ana = enrol(site, "Ana", crop=pack_face(visitor.face))
        recorded(site, Doorkeeper(site).refuse_face(refusal, ana.id))
        site.clock.wait(minutes=minutes)
        watcher = FrameWatcher(site, networks, LiveCamera(site.state, None), told.append)
        watcher.visit_tracker.bands, began_s = street.FOOLED, time.monotonic()
        for number, image in enumerate(street.empty(view) + visitor.glancing(view, 6)):
            watcher.see(Frame(image, began_s + number / 5))
    (seen,) = (each for each in told if isinstance(each, SeenFace))
    assert (seen.person_id, seen.reason.reason.code) == (ana.id, code)
