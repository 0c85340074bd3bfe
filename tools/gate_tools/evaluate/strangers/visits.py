"""Residents and strangers by visit: enrolled from one recording, and seen on their others."""

from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path

from gate.cli.output import progress
from gate.config.recognition import RecognitionSettings
from gate.networks.helper import HelperThread
from gate.networks.pack import Pack
from gate.operations.enrolment.portraits import Portrait, PortraitFinder
from gate.recognition.matcher import Matcher
from gate.values.faces import Face, Floats
from gate.vision.finder import FaceFinder, main_face
from gate.vision.quality import assess
from gate.visits.looks import Looks
from gate_tools.evaluate.liveness.trials import LIVE, Clip, clips_in
from gate_tools.evaluate.strangers.tally import Answer, Tally

Sighting = tuple[Face, float, float]
"""A usable face, its quality and its time in the clip."""


def by_visit(
    pack: Pack, settings: RecognitionSettings, folder: Path, others: list[list[Floats]]
) -> Tally:
    """Each clip is enrolled in turn, beside a clip of everyone else and the templates of `others`.

    A stranger's visit is a clip whose person is left out. Liveness plays no part.
    """
    clips = [clip for clip in clips_in(folder) if clip.kind == LIVE]
    matcher, finder = Matcher(pack, settings), FaceFinder(pack)
    portrait_finder = PortraitFinder(pack, matcher)

    @cache
    def templates(clip: Clip) -> list[Floats]:
        pictures = portrait_finder.from_path(clip.path)
        return [picture.template for picture in pictures if isinstance(picture, Portrait)]

    firsts = {clip.person: clip for clip in reversed(clips) if templates(clip)}
    for place, own in enumerate([*(templates(clip) for clip in firsts.values()), *others]):
        matcher.enrol(place, own)
    tally = Tally()
    for place, person in enumerate(progress(firsts, "Trying visits")):
        visits = {clip: list(_sightings(finder, clip)) for clip in clips if clip.person == person}
        for enrolled in filter(templates, visits):
            matcher.enrol(place, templates(enrolled))
            later = [seen for clip, seen in visits.items() if clip.take != enrolled.take]
            tally.residents += [_answer(matcher, seen, place) for seen in later]
        matcher.remove(place)
        tally.strangers += [_answer(matcher, seen, place) for seen in visits.values()]
        matcher.enrol(place, templates(firsts[person]))
    return tally


def _sightings(finder: FaceFinder, clip: Clip) -> Iterator[Sighting]:
    for frame in clip.frames():
        face = main_face(finder.in_photo(frame.image))
        if face and not (quality := assess(face)).flaw:
            yield face, quality.weight, frame.time_s


def _answer(matcher: Matcher, sightings: list[Sighting], person_id: int) -> Answer:
    looks = Looks(matcher, HelperThread())
    for sighting in takewhile(lambda _: not (looks.named or looks.hopeless), sightings):
        looks.offer(*sighting)
    return Answer(looks.match.score, looks.match.person_id == person_id, looks.match.opens)
