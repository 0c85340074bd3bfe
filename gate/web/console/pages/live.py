"""What the camera sees, with advice on its aim."""

import base64
from typing import Any

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue

from gate.operations.control import ControlError, NotRunningError
from gate.operations.logins.roles import Action
from gate.operations.overview import NOT_RUNNING
from gate.web.application import site
from gate.web.console.answers import go, posted, showing_refusal, tell, typed
from gate.web.console.menu import in_menu
from gate.web.permissions import needs
from gate.web.wording import for_a_page

_WIDEST, _QUALITY = 800, 75

page = Blueprint("live", __name__)


@page.get("/live")
@in_menu(40, "Live", "camera")
@needs(Action.WATCH)
def show() -> str:
    return render_template("live.html")


@page.route("/live/view", methods=["GET", "POST"])
@needs(Action.ACCEPT_VIEW)
def accept() -> ResponseReturnValue:
    from gate.operations.commissioning.view import accept_view, view_status

    view = None
    with showing_refusal():
        if posted():
            accepted = accept_view(site(), as_well=bool(typed("as_well")))
            tell(f"The view is accepted. {accepted.advice or ''}")
            return go("live.show")
        view = view_status(site())
    return render_template("accept_view.html", view=view)


@page.get("/live/sight")
@needs(Action.WATCH)
def sight() -> dict[str, Any]:
    # OpenCV is loaded only for those who look.
    import cv2

    from gate.hardware.readers.camera_codes import jpeg_without_passes
    from gate.operations.commissioning.aiming import GOOD_VIEW, advise, annotate
    from gate.operations.live_view import newest_sight

    try:
        seen, zone = newest_sight(site().state), site().settings.zone
    except NotRunningError:
        return {"picture": None, "advice": [NOT_RUNNING]}
    except ControlError as error:
        return {"picture": None, "advice": [for_a_page(error.cause)]}
    image: Any = annotate(seen, zone)
    if (scale := _WIDEST / image.shape[1]) < 1:
        image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    picture = jpeg_without_passes(image, _QUALITY)
    return {
        "picture": f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}",
        "advice": [for_a_page(words) for words in advise(seen, zone)] or [GOOD_VIEW],
    }
