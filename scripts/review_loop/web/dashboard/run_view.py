"""One run, laid out to answer three questions: what was read, what held, and how its reviewers have done before."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from review_loop.findings.model import Finding, Recorded, Standing
from review_loop.lessons.values import span
from review_loop.models.model import Stop
from review_loop.panel.misses import Miss
from review_loop.panel.model import Fate, Outcome, Raw, Seat
from review_loop.panel.receipt import Coverage, Result, lines_of, outcome_of, total, unchecked
from review_loop.render.receipt import how_it_ended, spending
from review_loop.render.review_document import counts, finders, seats_that_sat
from review_loop.text import some
from review_loop.web.dashboard.diff_map import DiffMap, Span, Strip
from review_loop.web.dashboard.effort import lines_read, sittings
from review_loop.web.dashboard.figures import Shown
from review_loop.web.dashboard.tally import groups_of

_LANES = 4


class Reader(NamedTuple):
    seat: Seat
    model: str
    read: int
    given: int
    strip: Strip


class Pin(NamedTuple):
    at: float
    lane: int  # Those that are near each other stand one below another.
    kind: str
    text: str


class FileRow(NamedTuple):
    path: str
    changed: int
    readers: int  # That had all of it.
    unread: str
    unshown: str | None  # Why, if it was not shown in full.


class Reading(NamedTuple):
    coverage: Coverage
    files: list[Span]
    anyone: Strip
    sensitive: Strip
    readers: list[Reader]
    pins: list[Pin]
    rows: list[FileRow]
    stopped: list[tuple[str, str, str]]  # Who, how, and any note.
    without_tools: list[str]
    spent: str


class Said(NamedTuple):
    recorded: Recorded
    by: str = ""
    outcome: str = ""
    is_carried: bool = False


class RunView(NamedTuple):
    shown: Shown
    reading: Reading | None  # None for a run that the panel did not make.
    counts: dict[str, int]
    held: list[Said]
    unchecked: list[Raw]
    dropped: list[tuple[Raw, str, str]]  # With what became of it, and why.


def run_view(shown: Shown) -> RunView:
    result = shown.result
    if result is None:
        found = sorted(shown.entry.findings, key=lambda each: each.finding.severity.rank)
        tally = Counter(each.standing for each in found)
        numbers = {"raw": len(found), **{each.value: tally[each] for each in reversed(Standing)}}
        return RunView(shown, None, numbers, list(map(Said, found)), [], [])
    review = result.review
    held = [Said(x.recorded, some(finders(review, x.raw)), x.outcome, bool(x.raw.earlier)) for x in result.findings]
    dropped = [
        (raw, "rejected", raw.reason) if outcome_of(review, raw) is Outcome.REJECTED else (raw, "misquoted", raw.note)
        for raw in sorted(review.raws, key=lambda each: each.precedence)
        if raw.fate is Fate.MISQUOTED or outcome_of(review, raw) is Outcome.REJECTED
    ]
    return RunView(shown, _reading(shown, result, dropped), counts(result), held, unchecked(review), dropped)


def _reading(shown: Shown, result: Result, dropped: list[tuple[Raw, str, str]]) -> Reading:
    review, lines, sat = result.review, lines_read(result), sittings(result.review)
    drawn = DiffMap(review)
    said: list[tuple[Finding | Miss, str, str]] = [
        *((each, "miss", f"Missed: {each.title}") for each in shown.entry.misses),
        *((x.raw.finding, "held", f"{x.recorded.id}: {x.raw.finding.title}") for x in result.findings),
        *((raw.finding, "unchecked", f"Not checked yet: {raw.finding.title}") for raw in unchecked(review)),
        *((raw.finding, "dropped", f"{fate.capitalize()}: {raw.finding.title}") for raw, fate, _ in dropped),
    ]
    return Reading(
        coverage=result.coverage,
        files=drawn.files(),
        anyone=drawn.of_anyone(),
        sensitive=drawn.sensitive(),
        readers=[Reader(x, groups_of(x)[0].detail or "", *lines[x.number], drawn.of_seat(x)) for x in review.reviewers],
        pins=list(_pins(drawn, said)),
        rows=_files(result),
        stopped=_stopped(seat for seat, _ in sat if seat.stop is not Stop.DONE),
        without_tools=[seat.name for seat, _ in seats_that_sat(review) if not seat.had_tools],
        spent=spending(total([spent for _, spent in sat])),
    )


def _stopped(seats: Iterable[Seat]) -> list[tuple[str, str, str]]:
    alike = defaultdict(list)
    for seat in seats:
        alike[how_it_ended(seat), seat.note].append(seat.name)
    return [("Each of " * (len(names) > 1) + some(names, 8), *ending) for ending, names in alike.items()]


def _pins(drawn: DiffMap, said: Iterable[tuple[Finding | Miss, str, str]]) -> Iterator[Pin]:
    taken = set[tuple[int, int]]()
    for each, kind, text in said:
        if (at := drawn.place(each)) is not None:
            lane = next((x for x in range(_LANES) if (x, round(at)) not in taken), _LANES - 1)
            taken.update((lane, round(at) + beside) for beside in range(-2, 3))
            yield Pin(at, lane, kind, text)


def _files(result: Result) -> list[FileRow]:
    """Those that were not read in full come first."""
    review, unread, had = result.review, defaultdict(list), defaultdict(set)
    for each in result.coverage.unread:
        unread[each.path].append(span(each.start, each.end) + " (removed)" * (each.side == "removed"))
    for read in review.reads:
        had[read.piece].add(read.seat)
    reviewers, unshown = {seat.number for seat in review.reviewers}, {x.path: x.why for x in review.dossier.unshown}
    rows = []
    for path, pieces in review.pieces_by_path.items():
        readers = 0 if path in unshown else len(reviewers.intersection(*(had[x.number] for x in pieces)))
        rows.append(FileRow(path, len(lines_of(pieces)), readers, some(unread[path]), unshown.get(path)))
    return sorted(rows, key=lambda each: not (each.unread or each.unshown))
