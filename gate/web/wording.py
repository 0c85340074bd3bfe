"""Times and messages as a page words them."""

import re
from collections.abc import Callable
from datetime import datetime, time, timedelta
from typing import Any

from flask import g

from gate.values.events import method_words
from gate.web.application import site

# Old events, and faults that are also printed in a terminal, can name a command.
_COMMAND = re.compile(
    r"(?:^|(?<=[.!?] )|[:;,] )(?:(?![.!?] |[:;] ).)*?"
    r"(?:`(?:gate|sudo|journalctl|systemctl|-)[ -][^`]*`|(?:with|add) --[a-z])"
    r"(?:`[^`]*`|(?![.!?](?: |$)).)*(?P<stop>[.!?]? ?)"
)
_NO_DAEMON = re.compile(r"No daemon is running on .*?: the gate's service has to be started")
_ID_OR_SETTING = re.compile(r" \(id \d+\)|(?<=\()id \d+, | \(`\w+`\)")


def without_commands(text: str) -> str:
    """For a reader who has no shell on the device."""

    def rest(found: re.Match[str]) -> str:
        return found["stop"] if found[0][0] in ":;," else ""

    text = _NO_DAEMON.sub("The gate's program is not running", text)
    if "`" not in text and "--" not in text:
        return text
    return _COMMAND.sub(rest, text).strip() or "Ask the installer to look at this."


def for_a_page(text: str | None) -> str:
    """Without shell commands and ids, which mean nothing on a phone."""
    return _ID_OR_SETTING.sub("", without_commands(text or "")).strip()


def local(when: datetime | str) -> datetime:
    moment = datetime.fromisoformat(when) if isinstance(when, str) else when
    return moment.astimezone(site().zone)


def day(when: datetime | str) -> str:
    """Today, Yesterday or Mon 3 May, with the year if that is another."""
    if "today" not in g:
        g.today = local(site().now()).date()
    date = local(when).date()
    near = {0: "Today", -1: "Yesterday", 1: "Tomorrow"}.get((date - g.today).days)
    return near or f"{date:%a %-d %b}{'' if date.year == g.today.year else f' {date.year}'}"


def moment(when: datetime | str) -> str:
    """To stand within a sentence."""
    named = day(when)
    return f"{named if ' ' in named else named.lower()} at {local(when):%H:%M}"


def last_moment(end: datetime | str) -> str:
    """An end at midnight reads as the day that it closes, which is how it was given."""
    if local(end).time() != time():
        return moment(end)
    named = day(local(end) - timedelta(hours=12))
    return f"the end of {named if ' ' in named else named.lower()}"


def dated(when: datetime, *, end: bool = False) -> str:
    """In full, for paper."""
    clock = local(when)
    if clock.time() != time():
        return f"{clock:%-d %B %Y, %H:%M}"
    return f"{clock - timedelta(hours=12 if end else 0):%-d %B %Y}"


def actor(logged: str | None) -> str:
    """Without the system user that carried the order to the daemon."""
    return re.sub(r" at the console| \(via [^()]*\)$", "", logged or "")


def initials(name: str) -> str:
    letters = [word[0] for word in name.split() if word[0].isalnum()]
    return "".join(letters[:1] + letters[1:][-1:]).upper()


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or f'{one}s'}"


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        for_a_page,
        local,
        day,
        moment,
        last_moment,
        dated,
        actor,
        method_words,
        initials,
        counted,
    )
}
