"""Seeing enrolled photos, and taking them away."""

from datetime import datetime

from gate.errors import Remedy
from gate.operations.people.finding import PersonError
from gate.site.site import Site
from gate.values.people import Person
from gate.values.reasons import Reason


class PhotoChange(Reason):
    PHOTOS_ADDED = "Photos added"
    PHOTOS_REMOVED = "Photos removed"


def photos_of(site: Site, person: Person) -> dict[int, datetime]:
    """When each was added, by its id."""
    return {face.id: face.added for face in site.store.faces.of(person.id)}


def photo_jpeg(site: Site, person: Person, photo_id: int) -> bytes:
    """The crop round the face, which is all that is kept of a photo."""
    from gate.vision.stored_face import jpeg_of

    face = site.store.faces.get(photo_id)
    if face is None or face.person_id != person.id:
        raise _no_photo(person, photo_id)
    return jpeg_of(face.crop)


def remove_photos(site: Site, person: Person, photo_ids: set[int]) -> int:
    """Destroys the crops and their templates, and gives how many photos are left."""
    with site.changing_people(urgent=True):
        if strange := photo_ids - set(site.store.faces.ids(person.id)):
            raise _no_photo(person, min(strange))
        for photo_id in photo_ids:
            site.store.faces.remove(photo_id)
        site.log_change(PhotoChange.PHOTOS_REMOVED, person, str(len(photo_ids)))
        return len(site.store.faces.ids(person.id))


def _no_photo(person: Person, photo_id: int) -> PersonError:
    remedy = Remedy("See their photos", "photos list", person.id)
    return PersonError(f"{person.label} has no photo {photo_id}.", remedy)
