"""A bulk import of phone-sized photos, beside a loop that only detects and embeds."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import process_time

import cv2
import numpy as np

from gate.cli.output import progress
from gate.operations.roster.applying import apply_plan
from gate.operations.roster.plan import RowAction
from gate.operations.roster.planning import plan_import
from gate.operations.roster.questions import Choices
from gate.operations.roster.sources import read_source
from gate.site.site import open_site
from gate.vision.photos import read_photo
from gate_tools.bench.comparison.footage import HEIGHT, WIDTH, fitted
from gate_tools.bench.comparison.peers import OPENCV, OpenCv
from gate_tools.bench.comparison.results import Result, Skipped, latency_clock, timed_ms, versus
from gate_tools.bench.comparison.scenes import noisy
from gate_tools.bench.comparison.stage import Stage, on_cores, opencv_threads
from gate_tools.bench.population import CONSENT, new_gate
from gate_tools.evaluate.datasets import people_in

_TARGET = {OPENCV: 2.0}
_ROUNDS = 3
_PEOPLE, _PHOTOS_EACH = 20, 3
_PEERS_PHOTOS = 15
_PHONE = 4032, 3024
# Without grain a photo would be far smaller than a phone's, and quicker to decode.
_GRAIN, _JPEG_QUALITY = 3.5, 92


def bulk_import(stage: Stage) -> Iterator[Result]:
    """Gate's time has everything in it: loading the networks, vetting, encrypting and storing."""
    folder = stage.photos or _phone_photos(stage)
    photos = [photo for own in people_in(folder).values() for photo in own]
    # Each takes a peer as long as the next, and OpenCV reads no HEIC.
    sample = [p for p in photos if cv2.haveImageReader(str(p))][:_PEERS_PHOTOS]
    for threads in stage.thread_counts:
        clock, ours, busy = latency_clock(threads), [], []
        theirs: dict[str, list[float]] = defaultdict(list)
        for turn in progress(range(_ROUNDS), "Imports"):
            state = new_gate(stage.scratch / f"import-{threads}-{turn}", stage.pack)
            with open_site(state) as site, on_cores(threads):
                began_s, began_cpu_s = clock(), process_time()
                plan = plan_import(site, read_source(folder), Choices(consent=CONSENT))
                statuses = Counter(each.action for each in apply_plan(site, plan, stage.models))
                ours.append(1000 * (clock() - began_s) / len(photos))
                busy.append((process_time() - began_cpu_s) / (clock() - began_s))
            for name, peer in stage.opencv.items() if sample else ():
                with opencv_threads(threads):
                    theirs[name].append(timed_ms(clock, partial(_loop, peer, sample)) / len(sample))
        note = f"{statuses[RowAction.ADD]} of {statuses.total()} people added"
        note += f", {np.mean(busy):.1f} cores busy" if threads > 1 else ""
        yield from versus("Bulk import, a photo", "ms", threads, ours, theirs, _TARGET, note)


def _loop(peer: OpenCv, photos: list[Path]) -> None:
    for photo in photos:
        peer.embed_photo(photo)


def _phone_photos(stage: Stage) -> Path:
    """ORL's people (AT&T Laboratories Cambridge) at 12 megapixels, against the footage's scene."""
    try:
        from gate_tools.models.pictures import orl_folder
    except ImportError as error:
        raise Skipped(f"{error}. Give --photos a folder for each of some people.") from None
    people = list(people_in(orl_folder()).items())[:_PEOPLE]
    backdrop = cv2.blur(fitted(stage.face(stage.visits[0]).image[: HEIGHT // 8]), (9, 9))
    flat = noisy(np.full_like(backdrop, 128), _GRAIN, np.random.default_rng(0))
    grain = np.tile(flat, (_PHONE[1] // HEIGHT + 1, _PHONE[0] // WIDTH + 1, 1))
    grain = grain[: _PHONE[1], : _PHONE[0]].copy()
    for name, own in progress(people, "Making photos"):
        (stage.scratch / "photos" / name).mkdir(parents=True)
        for number, path in enumerate(own[:_PHOTOS_EACH]):
            backdrop[100:324, 228:412] = cv2.resize(read_photo(path), (184, 224))
            photo = cv2.addWeighted(cv2.resize(backdrop, _PHONE), 1, grain, 1, -128)
            file = stage.scratch / "photos" / name / f"{number}.jpg"
            cv2.imwrite(str(file), photo, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return stage.scratch / "photos"
