"""Long stretches of the log, read in parts so that memory doesn't grow with them."""

import csv
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import lru_cache
from io import StringIO
from itertools import repeat
from math import floor
from pathlib import Path
from typing import Any, TextIO

from gate.operations.log.queries import short_stretches
from gate.operations.log.spreadsheet import guarded, new_csv_file
from gate.site.site import Site
from gate.values.events import Event, EventFilter

_CSV_COLUMNS = (
    *("id", "time", "gate", "outcome", "name", "person_id", "unit", "method", "code", "reason"),
    *("detail", "score", "other_faces", "actor", "clock_in_doubt"),
)
_STORED = [column.replace("name", "person_id") for column in _CSV_COLUMNS[2:]]


def latest(site: Site, wanted: EventFilter, limit: int) -> tuple[Iterable[Event], bool]:
    """The last `limit` events, or all for 0, oldest first; and whether older ones match too."""
    edge = site.store.events.place_before_last(wanted, limit) if limit else None
    return site.store.events.each(wanted, edge), edge is not None


def export_csv(site: Site, wanted: EventFilter, path: Path) -> int:
    """Returns the number of events."""
    with new_csv_file(path) as out:
        return write_events(site, wanted, out)


def write_events(site: Site, wanted: EventFilter, out: TextIO) -> int:
    csv.writer(out).writerow(_CSV_COLUMNS)
    # Most columns hold few different values, so each value is looked up and quoted only once.
    shown: dict[str, Callable[[Any], object]] = {
        "name": lambda person_id: person_id and site.store.people.name_of(person_id),
        "clock_in_doubt": bool,
    }
    quoters = [_quoter(shown.get(column, lambda value: value)) for column in _CSV_COLUMNS[2:]]
    count = 0
    for part in reversed(short_stretches(site, wanted)):
        for times, ids, *others in site.store.events.columns(part, _STORED):
            local = map(datetime.fromtimestamp, map(floor, times), repeat(site.zone))
            texts = map(str, ids), map(datetime.isoformat, local), *map(map, quoters, others)
            out.write("\r\n".join(map(",".join, zip(*texts, strict=True))) + "\r\n")
            count += len(ids)
    return count


def _quoter(shown: Callable[[Any], object]) -> Callable[[Any], str]:
    @lru_cache(1 << 15)
    def cell(value: object) -> str:
        line = StringIO()
        csv.writer(line).writerow([guarded(shown(value)), None])
        return line.getvalue().removesuffix(",\r\n")

    return cell
