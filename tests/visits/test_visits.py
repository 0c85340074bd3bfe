"""One visit, one decision. The faces are stills, so liveness is off."""

import pytest

from gate.config.settings import Settings
from gate.errors import GateError
from gate.networks.pack import Pack
from gate.recognition.match import MOST_LOOKS
from gate.recognition.matcher import Matcher
from gate.visits.origin import Recording
from gate.visits.visit_tracker import VisitTracker
from tests.visits.footage import EMPTY, Gatepost, scene


@pytest.fixture
def post(pack, orl):
    residents = {n: [scene(orl / f"s{n}/{k}.pgm") for k in (1, 3)] for n in (1, 2)}
    return Gatepost(pack, residents, liveness={"enabled": False}, visit={"tries": 3})


@pytest.fixture
def face(orl):
    return lambda person, **where: scene(orl / f"s{person}/1.pgm", **where)


@pytest.mark.parametrize("rate_hz", [5, 15, 30])
def test_a_resident_gets_one_decision_within_a_fifth_of_a_second(post, face, rate_hz):
    assert post.hold(face(1), 3, rate_hz).decided() == [1]
    assert post.visits[0].time_s <= 0.21
    assert post.looks == 2


def test_a_stranger_is_refused_once_however_long_they_stay(post, face):
    assert post.hold(face(5), 20).decided() == ["stranger"]
    assert post.looks <= MOST_LOOKS


def test_one_frame_opens_nothing(post, face):
    assert post.show([face(1)]).hold(EMPTY, 2).decided() == []


def test_a_visit_cut_short_is_still_reported(post, face):
    assert post.show([face(1) // 12, face(1)]).hold(EMPTY, 2).decided() == ["too_few_looks"]


def test_a_face_too_dark_to_match_is_reported_as_that(post, face):
    assert post.hold(face(1) // 12, 2).decided() == ["too_dark"]


def test_someone_walking_past_is_not_matched(post, face):
    assert post.show([face(1, left=left) for left in range(0, 450, 25)], 15).decided() == []
    assert post.looks == 0


def test_someone_far_away_is_not_matched(post, face):
    assert post.hold(face(1, zoom=0.75), 2).decided() == []
    assert post.looks == 0
    seen = post.show([face(1, zoom=0.75)]).visit_tracker.faces
    assert 45 < max(each.box.width for each in seen) < 65


def test_a_second_mesh_on_a_face_is_no_companion(pack, orl):
    images = [scene(orl / f"s{person}/1.pgm", zoom=0.75) for person in (1, 7, 29, 40)]
    residents = {1: [scene(orl / "s1/1.pgm")]}
    post = Gatepost(pack, residents, liveness={"enabled": False}, zone={"min_face_px": 48})
    meshes = []
    for image in images:
        meshes.append(len(post.hold(image, 3).visit_tracker.faces))
        post.hold(EMPTY, 3)
    if 2 not in meshes:
        pytest.skip("on this processor the networks fit one mesh to each of these faces")
    assert {visit.other_faces for visit in post.visits} == {0}


def test_lingering_through_broken_tracks_opens_only_once(post, face):
    for _ in range(6):
        post.hold(face(1), 3).hold(EMPTY, 0.4)
    assert post.decided() == [1]


def test_a_strangers_broken_tracks_are_one_event(post, face):
    assert post.hold(face(5), 3).hold(EMPTY, 0.4).hold(face(5), 3).decided() == ["stranger"]


def test_looking_away_and_back_asks_again_only_after_the_cool_down(post, face):
    assert post.hold(face(1), 2).hold(EMPTY, 2).hold(face(1), 8).decided() == [1]
    assert post.hold(face(1, zoom=0.75), 2).hold(face(1), 1).decided() == [1, 1]


def test_the_cool_down_is_each_persons_own(post, face):
    assert post.hold(face(1), 1).hold(face(2), 1.4).decided() == [1, 2]


def test_faces_that_flip_between_frames_open_nothing(post, face):
    decided = post.show([face(1), face(2)] * 10).decided()
    assert decided
    assert set(decided) <= {"face_swapped", "identity_flipped", "too_many_tries"}


def test_a_resident_who_takes_a_strangers_place_gets_a_visit_of_their_own(post, face):
    assert post.hold(face(5), 0.8).hold(face(1), 2).decided() == ["face_swapped", 1]


def test_a_companion_is_counted_and_judged_apart(post, face):
    decided = post.hold(face(1, left=60, behind=face(5, left=400)), 3).decided()
    assert decided == [1, "stranger"]
    assert [visit.other_faces for visit in post.visits] == [1, 1]


def test_a_refused_face_must_wait_and_is_then_forgotten(post, face):
    for _ in range(4):
        post.hold(face(5), 2.4).hold(EMPTY, 2)
    post.hold(face(1), 1).hold(EMPTY, 61, rate_hz=1)
    assert post.visit_tracker._recent._refused == []
    post.hold(face(5), 2.4)
    assert post.decided() == [*["stranger"] * 3, "too_many_tries", 1, "stranger"]


def test_a_refused_face_is_forgotten_while_no_frames_come(post, face):
    post.hold(face(5), 3).visit_tracker.finish(30)
    assert len(post.visit_tracker._recent._refused) == 1
    post.visit_tracker.finish(70)
    assert post.visit_tracker._recent._refused == []


def test_liveness_without_its_networks_refuses_to_start(pack):
    opened = Pack.open(pack)
    with pytest.raises(GateError, match="gate-models build"):
        VisitTracker(Settings(), opened, Matcher(opened, Settings().recognition), Recording())
