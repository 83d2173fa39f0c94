"""The figures of each period as CSV."""

import csv
import io
from collections.abc import Iterable

from review_loop.core.masking import mask
from review_loop.core.output.escape import csv_cell
from review_loop.dashboard.figures import GroupFigures
from review_loop.dashboard.measures import STOPS, GroupMeasures
from review_loop.dashboard.periods import Timeline
from review_loop.panel.ledger.misses import MissCause

_PLAIN = [name for name in GroupMeasures._fields if name not in ("misses", "stops", "files_not_shown")]


def sheet(steps: Timeline, groups: Iterable[GroupFigures]) -> str:
    """It begins with a byte order mark, without which Excel would not take it as UTF-8. Unknown is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text)
    parts = [*(f"missed_{cause}" for cause in MissCause), *(f"stop_{stop}" for stop in STOPS)]
    writer.writerow(["kind", "name", "model_or_version", "start", "step", *_PLAIN, *parts, "files_not_shown"])
    for who, _, periods, _ in groups:
        # A version such as 123456e78901 would be read as a number.
        detail = f"prompt {who.detail}" if who.kind == "prompt" else who.detail or ""
        for at, each in periods.items():
            values = (getattr(each, name) for name in _PLAIN)
            writer.writerow(
                [who.kind, _inert(who.name), _inert(detail), steps.periods[at].start, steps.unit]
                + [round(value, 6) if isinstance(value, float) else value for value in values]
                + [*each.misses.values(), *(each.stops.get(stop, 0) for stop in STOPS), each.files_not_shown]
            )
    return "\ufeff" + text.getvalue()


def _inert(text: str) -> str:
    """A name such as 007 or 3-5 would be read as a number or a date."""
    shown = csv_cell(mask(text))
    return f"'{shown}" if shown[:1].isdigit() else shown
