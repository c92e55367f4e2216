"""Finding a redesign in the revisits of one site's pages."""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

WINDOW = timedelta(hours=24)
LEAST_PAGES = 5
LEAST_ALIKE = 0.5  # a header or footer less like the one before counts as replaced


class Revisit(NamedTuple):
    at: datetime
    id: str
    replaced: bool  # it found a new header and a new footer
    before: datetime  # when the page was last known as it had been


@dataclass
class Redesign:
    began: datetime  # the first sight of the new frame
    found: datetime  # the visit that settled it
    recrawled: bool = False  # whether any page has caught up since


def latest_redesign(revisits: Sequence[Revisit], since: datetime | None) -> Redesign | None:
    """Replay the revisits in order of time, and judge the window that ends at each."""
    last_seen = sorted({visit.id: visit.at for visit in revisits}.values())
    last_replaced = sorted({visit.id: visit.at for visit in revisits if visit.replaced}.values())
    redesign = None
    window: list[Revisit] = []
    pages, replaced = OrderedDict[str, datetime](), OrderedDict[str, datetime]()  # the window's, by their last visit
    for at, visits in groupby(revisits, lambda visit: visit.at):
        for visit in visits:
            if redesign and visit.replaced and visit.before < redesign.began:
                redesign.recrawled = True  # the known redesign reaching one more page is no sign of another
                continue
            window.append(visit)
            for times in (pages, replaced) if visit.replaced else (pages,):
                times[visit.id] = at
                times.move_to_end(visit.id)
        start = since if since and since <= at else max(at, datetime.min + WINDOW) - WINDOW
        for times in (pages, replaced):
            while times and next(iter(times.values())) < start:
                times.popitem(last=False)
        # Only a version's last unchanged visit is stored, so an old window has lost most of its votes against.
        # Those pages were seen later still, and so the majority must also hold over everything since.
        upheld = 2 * _count_from(last_replaced, start) > _count_from(last_seen, start)
        if upheld and len(pages) >= LEAST_PAGES and 2 * len(replaced) > len(pages):
            redesign = Redesign(next(visit.at for visit in window if visit.replaced and visit.at >= start), at)
            window, pages, replaced = [], OrderedDict(), OrderedDict()
    return redesign


def _count_from(times: list[datetime], start: datetime) -> int:
    return len(times) - bisect_left(times, start)
