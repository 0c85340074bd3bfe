import math
from itertools import islice

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from gate.config.zone import ZoneSettings
from gate.hardware.recordings import read_clip
from gate.networks.pack import Pack
from gate.values.faces import Frame
from gate.vision import zone
from gate.vision.geometry import middle
from gate.vision.motion import MotionGate
from gate.vision.photos import read_photo
from gate.vision.tracker import Tracker
from tests.scenes import backdrop, filmed, portrait, scene


@pytest.fixture
def tracker(pack):
    return Tracker(Pack.open(pack), ZoneSettings())


def follow(tracker, images, **light):
    return [
        tracker.follow(Frame(filmed(image, index, **light), index / 15))
        for index, image in enumerate(images)
    ]


def test_someone_walking_up_keeps_one_id(tracker, orl):
    face = portrait(orl, 1)
    seen = follow(tracker, (scene((face, 100 + 8 * i, 240, 55 + 5 * i)) for i in range(30)))
    assert [[track.id for track in tracks] for tracks in seen] == [[1]] * 30


def test_a_face_swapped_in_at_the_same_place_gets_a_new_id(tracker, orl):
    people = [person for person in range(1, 41) for _ in range(2)]
    seen = follow(tracker, (scene((portrait(orl, p), 320, 240, 140)) for p in people))
    assert [tracks[0].id for tracks in seen] == people


def test_two_people_crossing_never_share_an_id(tracker, orl):
    one, other = portrait(orl, 1), portrait(orl, 5)
    places = range(120, 520, 10)
    images = (scene((one, x, 225, 100), (other, 640 - x, 255, 100)) for x in places)
    owners = {}
    for x, tracks in zip(places, follow(tracker, images), strict=True):
        for track in tracks:
            at = middle(track.face.box)
            first = math.dist(at, (x, 225)) < math.dist(at, (640 - x, 255))
            assert owners.setdefault(track.id, first) == first
    assert len(tracks) == 2


def test_a_gap_in_the_footage_ends_a_track(tracker, orl):
    image = scene((portrait(orl, 1), 320, 240, 120))
    ids = [tracker.follow(Frame(image, time_s))[0].id for time_s in (0, 0.2, 5)]
    assert ids == [1, 1, 2]


def test_a_face_hidden_for_one_frame_is_found_again_at_once(tracker, orl):
    image = scene((portrait(orl, 1), 320, 240, 120))
    seen = follow(tracker, [image] * 10 + [backdrop(), image])
    assert [len(tracks) for tracks in seen] == [1] * 10 + [0, 1]


def test_a_newcomer_is_noticed_while_someone_is_followed(tracker, orl):
    first, second = (portrait(orl, 1), 200, 240, 150), (portrait(orl, 5), 500, 200, 60)
    seen = follow(tracker, [scene(first)] * 10 + [scene(first, second)] * 6)
    assert [track.id for track in seen[-1]] == [1, 2]


@pytest.mark.parametrize(("noise", "gain"), [(3, 1), (8, 1), (4, 0.3)])
def test_a_small_face_arriving_is_seen_in_that_frame(tracker, orl, noise, gain):
    images = [backdrop()] * 20 + [scene((portrait(orl, 1), 500, 150, 55))]
    assert [len(tracks) for tracks in follow(tracker, images, noise=noise, gain=gain)][-2:] == [
        0,
        1,
    ]


def test_the_slowest_approach_is_noticed(tracker, orl):
    places = np.arange(-45, 45, 0.3)
    seen = follow(tracker, (scene((portrait(orl, 1), x, 240, 60)) for x in places))
    assert all(tracks for x, tracks in zip(places, seen, strict=True) if x > 36)


@pytest.mark.parametrize(("noise", "gain"), [(3, 1), (8, 1), (6, 0.25)])
def test_noise_and_drifting_light_are_seldom_searched(noise, gain):
    gate, empty = MotionGate(ZoneSettings()), backdrop()
    frames = (
        Frame(filmed(empty, i, noise, gain * (1 + 0.15 * math.sin(i / 30))), i / 15)
        for i in range(120)
    )
    assert 2 <= sum(map(gate.opens, frames)) <= 4


def test_a_change_that_creeps_is_searched_but_stirs_nothing(orl):
    gate, empty = MotionGate(ZoneSettings()), backdrop()
    shown = scene((portrait(orl, 1), 320, 240, 80))
    frames = [
        Frame(cv2.addWeighted(shown, n / 90, empty, 1 - n / 90, 0), n / 300) for n in range(91)
    ]
    assert sum(map(gate.opens, frames)) > 2
    assert gate.stirred_s == 0
    assert gate.opens(Frame(empty, 0.31))
    assert gate.stirred_s == 0.31


def test_endless_movement_is_searched_less_often_and_still_shows_a_face(tracker, orl, monkeypatch):
    searched_s, search = [], tracker._search
    monkeypatch.setattr(
        tracker, "_search", lambda *given: searched_s.append(now_s) or search(*given)
    )
    for number in range(124):
        now_s = number / 15
        image = scene((portrait(orl, 1), 400, 240, 90)) if number >= 120 else backdrop().copy()
        image[100:160, 40 + number % 2 * 60 :][:, :60] = 255
        tracks = tracker.follow(Frame(image, now_s))
    assert [sum(second <= at_s < second + 1 for at_s in searched_s) for second in (1, 6)] == [15, 5]
    assert len(tracks) == 1


def test_movement_outside_the_zone_wakes_nothing(orl):
    gate = MotionGate(ZoneSettings(left_percent=50))
    frames = [Frame(scene((portrait(orl, 1), x, 240, 80)), x / 1e4) for x in (60, 130, 200, 450)]
    assert [gate.opens(frame) for frame in frames] == [True, False, False, True]


def test_the_zone_counts_a_face_alike_at_any_resolution(pack, orl):
    for scale in (1, 3):
        placed = (portrait(orl, 1), 160 * scale, 240 * scale, 100 * scale)
        frame = Frame(scene(placed, size=(640 * scale, 480 * scale)), 0)
        face = Tracker(Pack.open(pack), ZoneSettings()).follow(frame)[0].face
        assert zone.is_near(face, ZoneSettings()) and zone.is_facing(face, ZoneSettings())
        assert not zone.is_near(face, ZoneSettings(min_face_px=130))
        assert zone.in_zone(face, ZoneSettings(right_percent=30))
        assert not zone.in_zone(face, ZoneSettings(left_percent=30))


def test_a_zone_with_no_room_is_refused():
    with pytest.raises(ValidationError, match="right must be"):
        ZoneSettings(left_percent=60, right_percent=40)


def test_an_empty_room_and_peoples_backs_hold_no_face(tracker, shared_data):
    frames = islice(read_clip(shared_data / "clips/empty-room-and-backs.mp4"), 0, None, 3)
    assert [frame.time_s for frame in frames if tracker.follow(frame)] == []


def test_a_face_that_jumps_is_found_again_and_not_half_followed(tracker, shared_data):
    photos = sorted((shared_data / "nuaa/print/0004/take02-0101a").iterdir())[:3]
    seen = [tracker.follow(Frame(read_photo(path), at / 5)) for at, path in enumerate(photos)]
    # The photograph is thrust at the camera; a mesh left on one side of it is 110 pixels wide.
    assert seen[2][0].face.box.width > 140
