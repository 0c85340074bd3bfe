"""What the cues add up to, for one visit.

Texture and movement must agree that the face is no picture. The scene or the light must then show
that it is before this camera, or it only confirms a PIN or card.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gate.config.visits import LivenessSettings
from gate.liveness.bands import Bands
from gate.liveness.cells import CELLS
from gate.liveness.evidence import Evidence, Glimpse, Sign
from gate.liveness.light import Dip, Dips
from gate.liveness.texture import Texture
from gate.liveness.view_watch import ViewWatch
from gate.values.faces import Face
from gate.values.reasons import Reason

Confirm = Callable[[Sequence[Face]], bool]
"""Whether these frames alone are recognised as the visit's person."""

_FEWEST_FOR_SPOOF = 3
# While the networks are in doubt, slight movement can't open, so it isn't waited for long.
_DOUBT_S = 1.0
# Time for exposure to settle, for headlights to pass, or for a companion to step aside.
_VIEW_WAIT_S = 2.0


class Unproven(Reason):
    VIEW_HIDDEN = (
        "The camera's known view didn't show around the face, as when a screen is held up, "
        "so it needs a PIN or card as well"
    )
    VIEW_TOO_PLAIN = (
        "The view is too plain or dark to tell a person from a video, "
        "so the face needs a PIN or card as well"
    )
    VIEW_UNKNOWN = "The camera has no known view yet, so the face needs a PIN or card as well"
    LIGHT_UNANSWERED = (
        "The face didn't darken when the white light dipped, so it needs a PIN or card as well"
    )
    SPOOFED_LATELY = (
        "A picture of this person was shown minutes ago, so their face needs a PIN or card as well"
    )


class Cues(NamedTuple):
    """What one camera's visits share. Without `views`, presence is not asked for."""

    texture: Texture
    views: ViewWatch | None
    dips: Dips | None


class Liveness:
    def __init__(self, cues: Cues, settings: LivenessSettings, bands: Bands, time_s: float) -> None:
        self._settings, self._bands = settings, bands
        self._views = None if cues.views is None or cues.views.waived else cues.views
        self._dips = cues.dips
        self._evidence = Evidence(cues.texture)
        self._first_s = time_s
        self._newest: Glimpse | None = None
        self._behind_edges = np.zeros(CELLS, bool)
        self._moved_s: float | None = None
        self._present = self._leaned_spoof = False
        self._dip: Dip | None = None
        self._lit_face: Face | None = None
        self.prompted_s: float | None = None

    @property
    def moved(self) -> bool:
        """Whether texture and movement have agreed."""
        return self._moved_s is not None

    @property
    def leans_spoof(self) -> bool:
        return bool(self._evidence.textures) and self._evidence.texture < self._bands.spoof_below

    @property
    def is_spoof(self) -> bool:
        return len(self._evidence.textures) >= _FEWEST_FOR_SPOOF and self.leans_spoof

    @property
    def awaits_light(self) -> bool:
        return self._lit_face is not None

    def settled(self, time_s: float) -> bool:
        """Whether the face has moved, and there is no more to learn of where it is."""
        if self._moved_s is None or self.awaits_light:
            return False
        hopeless = self._dip or (self._unchecked() and not self._dips)
        return self._present or bool(hopeless) or time_s - self._moved_s >= _VIEW_WAIT_S

    @property
    def unproven(self) -> Unproven | None:
        """Why a face that has moved is still not known to be there."""
        if self._present:
            return None
        if self._dip:
            return Unproven.LIGHT_UNANSWERED
        return self._unchecked() or Unproven.VIEW_HIDDEN

    def forget_frames(self) -> None:
        """Nothing that was seen so far counts in the face's favour."""
        self._evidence.forget_frames()
        self._moved_s, self._present = None, False
        self.stop_dip()

    def stop_dip(self) -> None:
        self._lit_face = None
        if self._dip and self._dip.answered is None:
            self._dip.answered = False

    def add(self, face: Face) -> None:
        self._leaned_spoof = self.leans_spoof
        self._newest = self._evidence.add(face)

    def study(self) -> None:
        """All the work on new frames that needn't wait for the networks."""
        if not (self._present or self._leaned_spoof):
            self._study()

    def _study(self) -> None:
        # Once the face has moved, only movement within the view adds anything.
        if not self.moved:
            self._evidence.study()
        elif self._newest and self._shows_view(self._newest):
            self._evidence.study(self._shows_view)

    def weigh(self, person_id: int | None, confirm: Confirm, time_s: float) -> None:
        """The newest frame. A cue counts only if its frames are recognised: none is borrowed."""
        if self._present or self.leans_spoof or self._newest is None:
            return
        self._weigh_movement(confirm, time_s)
        if self._present:
            # A dip that is no longer needed is called off, and costs the face no chance.
            if self._dip and self._dip.dipped_s is None:
                self._dip.answered = True
            self._lit_face = None
        elif self.moved and person_id is not None:
            self._weigh_light(person_id, self._newest.face, confirm, time_s)

    def prompt_if_due(self, time_s: float) -> None:
        settings = self._settings
        if self.moved or self.prompted_s is not None or self.leans_spoof:
            return
        in_doubt = self._evidence.texture < self._bands.live_above
        wait_s = min(settings.ask_after_s, _DOUBT_S) if in_doubt else settings.ask_after_s
        if settings.always_ask or time_s - self._first_s >= wait_s:
            self.prompted_s = time_s
            # What the face did before it was asked is no answer.
            if settings.always_ask:
                self._evidence.forget_frames(but_the_newest=True)

    def _weigh_movement(self, confirm: Confirm, time_s: float) -> None:
        if self._settings.always_ask and self.prompted_s is None:
            return
        self._study()
        found = self._evidence.signs(self._bands.movement, fixed_view=self._views is not None)
        signs = [sign for sign in found if self._counts(sign)]
        # The frames that move must be the ones in the view, or a photograph could stand in for it.
        in_view = next((sign for sign in signs if self._in_view(sign)), None)
        if sign := in_view or (None if self.moved else next(iter(signs), None)):
            if confirm([glimpse.face for glimpse in sign.glimpses]):
                self._moved_s, self._present = time_s, in_view is not None
            elif not self.moved:
                self._evidence.forget_frames()

    def _counts(self, sign: Sign) -> bool:
        bands, deliberate = self._bands, sign.deliberate >= 1
        if self.prompted_s is not None and deliberate and sign.texture >= bands.spoof_below:
            return True
        moved = deliberate or sign.slight >= bands.movement
        return moved and sign.texture >= bands.live_above and not self._settings.always_ask

    def _shows_view(self, glimpse: Glimpse) -> bool:
        if not (self._views and self._views.view):
            return False
        around = glimpse.surroundings(self._views.view)
        return around.suffice(around.seen & ~self._behind_edges)

    def _in_view(self, sign: Sign) -> bool:
        if not (self._views and self._views.view):
            return self._views is None
        before, after = (glimpse.surroundings(self._views.view) for glimpse in sign.glimpses)
        seen = before.seen & after.seen
        if after.suffice(seen & ~self._behind_edges):
            # An edge counts for the rest of the visit, or some frame would miss it.
            self._behind_edges |= after.behind_edges()
        return after.suffice(seen & ~self._behind_edges)

    def _unchecked(self) -> Unproven | None:
        """Why the view couldn't show even a real visitor, if it couldn't."""
        views, newest = self._views, self._newest
        if not (views and views.view and newest):
            return Unproven.VIEW_UNKNOWN
        return Unproven.VIEW_TOO_PLAIN if newest.surroundings(views.view).too_plain else None

    def _weigh_light(self, person_id: int, face: Face, confirm: Confirm, time_s: float) -> None:
        dip = self._dip
        if dip is None:
            # The light is the weaker proof, so it doesn't excuse a view that ought to show.
            if self._dips and self._views and (self._views.night or self._unchecked()):
                self._dip = self._dips.begin(person_id, face.box, time_s)
                self._lit_face = face if self._dip else None
        elif self._lit_face and dip.dipped_s is None:
            dip.face, self._lit_face = face.box, face
        elif self._lit_face and dip.answered is not None:
            self._present = dip.answered and confirm([self._lit_face, face])
            self._lit_face = None
