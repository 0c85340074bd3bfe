import shutil

import cv2
import PIL.Image
import pytest

from gate.networks.pack import Pack
from gate.operations.enrolment.portraits import PortraitFinder
from gate.operations.enrolment.registrar import EnrolmentError, Registrar
from gate.operations.live_view import newest_sight
from gate.operations.people.consent import new_consent
from gate.site.site import open_site
from gate.site.stored_matcher import open_matcher
from gate.values.people import Person
from tests.daemon.rig import Rig, until
from tests.scenes import backdrop, portrait, scene

CONSENT = ("--consent", "signed form")


@pytest.fixture
def gate(gate, pack):
    return gate.use(pack)


@pytest.fixture
def photos(orl):
    return lambda person, *numbers: [orl / f"s{person}" / f"{n}.pgm" for n in numbers]


def written(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), image)
    return path


def names(gate, *files, status=0):
    return [row["name"] for row in gate.rows("identify", *files, status=status)]


def test_an_enrolled_person_is_identified_however_the_photo_was_taken(gate, photos, orl, tmp_path):
    gate("enroll", "Zoë O'Neil", *photos(1, 1, 3, 7), *CONSENT)
    face = portrait(orl, 1, 6)
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    phone = scene((face, 2000, 1400, 1100), size=(4032, 3024))
    PIL.Image.fromarray(phone).rotate(90, expand=True).save(tmp_path / "phone.jpg", exif=exif)
    far = written(tmp_path / "far.jpg", scene((face, 6500, 1000, 90), size=(8000, 6000)))
    files = [tmp_path / "phone.jpg", tmp_path / "missing.jpg", far, *photos(5, 1)]
    assert names(gate, *files, status=1) == ["Zoë O'Neil", None, "Zoë O'Neil", None]


def test_each_refused_picture_gets_its_reason_and_the_rest_go_on(gate, photos, orl, tmp_path):
    one, other = portrait(orl, 1), portrait(orl, 5)
    good = scene((one, 320, 240, 150))
    pictures = {
        "no_face": backdrop(),
        "two_faces": scene((other, 190, 240, 150), (one, 450, 240, 150)),
        "too_small": scene((one, 320, 240, 32)),
        "blurred": cv2.GaussianBlur(good, (0, 0), 5),
        "truncated": good,
        "not_the_same_person": other,
    }
    files = [written(tmp_path / f"{code}.jpg", image) for code, image in pictures.items()]
    files[4].write_bytes(files[4].read_bytes()[:5000])
    (row,) = gate.rows("enroll", "Ana", *files, *photos(1, 3, 7), *CONSENT)
    assert row["added"] == 2
    assert [(r["file"], r["code"]) for r in row["refused"]] == [(str(f), f.stem) for f in files]
    assert "--face N" in row["refused"][1]["remedy"]
    assert gate.rows("photos", "add", "Ana", files[1], "--face", "2")[0]["added"] == 1


def test_nobody_is_made_without_consent_or_one_clear_face(gate, photos):
    gate("enroll", "Ana", *photos(1, 1), status=2)
    assert "consent" in gate("enroll", "Ana", *photos(1, 1), "--consent", " ", status=1).stderr
    mixed = gate("enroll", "Ana", *photos(1, 1), *photos(5, 1), *CONSENT, status=1)
    assert "different people" in mixed.stderr
    assert gate.rows("people") == []


def test_a_name_never_merges_two_faces_nor_a_face_get_two_names(gate, photos):
    gate("enroll", "Jo Li", *photos(1, 1, 3), "--unit", "1", *CONSENT)
    assert "--new" in gate("enroll", "jo li", *photos(5, 1, 2), *CONSENT, status=1).stderr
    assert "Jo Li (id 1" in gate("enroll", "Bo", *photos(1, 7), *CONSENT, status=1).stderr
    (again,) = gate.rows("enroll", "Jo Li", *photos(1, 1, 7), *CONSENT)
    assert (again["id"], again["added"], again["photos"]) == (1, 1, 3)
    gate("enroll", "Jo Li", *photos(5, 1, 2), "--new", *CONSENT)
    assert "Several" in gate("enroll", "Jo Li", *photos(5, 3), *CONSENT, status=1).stderr
    assert [row["id"] for row in gate.rows("identify", *photos(1, 6), *photos(5, 4))] == [1, 2]


def test_a_light_recogniser_which_cannot_tell_does_not_merge_by_name(gate, photos):
    gate.configure('[recognition]\nrecogniser = "wavelet"\n')
    gate("enroll", "Jo", *photos(1, 1), *CONSENT)
    assert "photos add 1" in gate("enroll", "Jo", *photos(5, 1), *CONSENT, status=1).stderr


def test_removed_photos_no_longer_match(gate, photos):
    gate("enroll", "Ana", *photos(1, 1, 3), *CONSENT)
    ids = [row["id"] for row in gate.rows("photos", "list", "Ana")]
    assert "no photo 99" in gate("photos", "remove", "Ana", *ids, 99, "--yes", status=1).stderr
    assert gate.rows("photos", "remove", "Ana", *ids, "--yes")[0]["removed"] == 2
    assert names(gate, *photos(1, 1)) == [None]


def test_a_clip_gives_a_few_spread_frames(gate, photos, orl, tmp_path):
    clip = cv2.VideoWriter(str(tmp_path / "a.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 15, (640, 480))
    for step in range(40):
        clip.write(scene((portrait(orl, 1), 200 + 4 * step, 240, 130)) if step > 9 else backdrop())
    clip.release()
    (tmp_path / "b.mov").write_text("no video")
    (row,) = gate.rows("enroll", "Ana", tmp_path / "a.mp4", tmp_path / "b.mov", *CONSENT)
    assert (row["added"], [refusal["code"] for refusal in row["refused"]]) == (5, ["not_a_clip"])
    assert names(gate, *photos(1, 3)) == ["Ana"]


@pytest.mark.parametrize(("size", "added"), [((640, 480), 2), ((3600, 2700), 1)])
def test_a_gif_is_a_clip_unless_it_is_large(gate, orl, tmp_path, size, added):
    frames = [scene((portrait(orl, 1, number), 320, 240, 130)) for number in (1, 3)]
    first, second = (PIL.Image.fromarray(cv2.resize(each[..., 1], size)) for each in frames)
    first.save(tmp_path / "a.gif", save_all=True, append_images=[second], duration=200)
    assert gate.rows("enroll", "Ana", tmp_path / "a.gif", *CONSENT)[0]["added"] == added


def test_folders_are_imported_once_and_a_dry_run_finds_the_same_faults(gate, photos, tmp_path):
    people = {"Ana": photos(1, 1, 3), "Ana again": photos(1, 7), "Empty": [], "李": photos(5, 1, 2)}
    for name, files in people.items():
        (tmp_path / name).mkdir()
        for file in files:
            shutil.copy(file, tmp_path / name)

    def statuses(*options):
        return [
            row["status"] for row in gate.rows("import", tmp_path, *CONSENT, *options, status=1)
        ]

    assert statuses("--dry-run") == statuses() == ["added", "failed", "failed", "added"]
    assert statuses() == ["unchanged", "failed", "failed", "unchanged"]
    assert names(gate, *photos(1, 6), *photos(5, 4)) == ["Ana", "李"]


def test_an_old_folder_does_not_bring_back_someone_erased(gate, photos, tmp_path):
    (tmp_path / "Ana").mkdir()
    photo = shutil.copy(*photos(1, 1), tmp_path / "Ana")
    gate("enroll", "Ana", photo, "--unit", "12", *CONSENT)
    gate("erase", "Ana", "--yes")
    assert gate.rows("import", tmp_path, *CONSENT)[0]["status"] == "skipped"


def test_enrolment_stops_at_a_light_recognisers_limit(gate, pack, photos, monkeypatch):
    gate.configure('[recognition]\nrecogniser = "wavelet"\n')
    with open_site(gate.state) as site:
        matcher = open_matcher(site, Pack.open(pack))
        monkeypatch.setattr(type(matcher.recogniser), "most_photos", 1)
        portrait_finder, changes = (
            PortraitFinder(Pack.open(pack), matcher),
            {"consent": new_consent(site, "yes")},
        )
        first, second = (portrait_finder.from_path(*photos(person, 1)) for person in (1, 5))
        Registrar(site, matcher).enrol(Person("Ana"), changes, first)
        with pytest.raises(EnrolmentError, match="in all"):
            Registrar(site, matcher).enrol(Person("Bo"), changes, second)
        assert site.store.people.count() == 1


def test_a_roster_stores_no_face_without_consent_or_after_its_withdrawal(gate, photos, tmp_path):
    (ana,), (bo,) = photos(1, 1), photos(5, 1)
    roster = tmp_path / "roster.csv"
    shutil.copy(ana, tmp_path / "ana.pgm")
    roster.write_text(f"name,photo,consent\nAna,ana.pgm,yes\nBo,{bo},no\nCy,lost.jpg,yes\n")
    gate("import", roster, *CONSENT, status=1)
    assert [row["name"] for row in gate.rows("people")] == ["Ana", "Bo"]
    assert names(gate, ana, bo) == ["Ana", None]
    gate("withdraw", "Ana", "--yes")
    gate("import", roster, status=1)
    assert names(gate, ana) == [None]


def test_the_camera_enrols_whoever_stands_there_or_says_why_not(gate, photos, orl, tmp_path):
    def show(name, *images):
        for index, image in enumerate(images):
            written(tmp_path / name / f"{index}.png", image)
        rig.tell("scene", tmp_path / name)
        until(lambda: abs(newest_sight(gate.state).frame.image.mean() - images[0].mean()) < 1)

    command = ("enroll", "Ana", "--camera", *CONSENT)
    assert "No daemon" in gate(*command, status=1).stderr
    with Rig(gate, tmp_path / "board") as rig:
        rig.watch()
        show("dark", backdrop() // 30)
        assert "too dark" in gate(*command, "--timeout", 2, status=1).stderr
        show("ana", *(scene((portrait(orl, 1), 320 + step, 240, 130)) for step in range(3)))
        assert gate.rows(*command)[0]["added"] >= 1
    assert names(gate, *photos(1, 3)) == ["Ana"]
