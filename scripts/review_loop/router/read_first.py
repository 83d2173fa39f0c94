"""Choosing the three places that most deserve a reviewer's first minutes."""

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from review_loop.core.change.change import Change, FileForm
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.lessons.lesson import Kind
from review_loop.core.levels import Level
from review_loop.core.lines import overlap
from review_loop.router.result import RoutedLesson, RouteReason
from review_loop.router.signals.signal import Hotspot, Inspection, Place

_MOST_PLACES = 3
_RULE_LABELS = {"R2": "a sensitive path", "R3": "a rule of review", "R13": "perhaps under a lesson that is not read"}


class _PlaceRank(IntEnum):
    """The order of places that have the same level."""

    LESSON = auto()  # The first place that a lesson bears on.
    BULK = auto()  # The main part of a large change.
    POINTED_AT = auto()  # By a signal or by the floor.
    LESSON_AGAIN = auto()  # A further place of the same lesson.
    COVERED = auto()  # In a file that a lesson or the floor covers.
    OTHER_EDIT = auto()
    LOW_SIGNAL = auto()


class _RankedPlace(NamedTuple):
    level: Level
    rank: _PlaceRank
    spot: Hotspot


def choose_places(
    change: Change,
    inspection: Inspection,
    reasons: Sequence[RouteReason],
    lessons: Sequence[RoutedLesson],
    fault_sites: Sequence[Hotspot],
) -> tuple[Hotspot, ...]:
    candidates = [*_named_places(inspection, reasons, lessons), *_other_edits(change, inspection, reasons, fault_sites)]
    chosen: list[Hotspot] = []
    for candidate in sorted(candidates, key=lambda candidate: (-candidate.level, candidate.rank)):
        place, rank = candidate.spot.place, candidate.rank
        is_repeat = any(overlap(place, spot.place) for spot in chosen)
        if rank is _PlaceRank.COVERED:  # One place is enough for a file that is only in scope.
            is_repeat = any(place.path == spot.place.path for spot in chosen)
        is_filler = rank >= _PlaceRank.OTHER_EDIT and _is_docs(candidate.spot) and not all(map(_is_docs, chosen))
        if not (is_repeat or is_filler):
            chosen.append(candidate.spot)
        if len(chosen) == _MOST_PLACES:
            break
    return tuple(chosen)


def _named_places(
    inspection: Inspection, reasons: Sequence[RouteReason], lessons: Sequence[RoutedLesson]
) -> Iterator[_RankedPlace]:
    for routed in lessons:
        yield from _lesson_places(routed)
    # The bulk of a large change comes before a detail at its edge, but never before a named high risk.
    if inspection.hotspots and any(signal.name == "size" for signal in inspection.signals):
        yield _RankedPlace(Level.MEDIUM, _PlaceRank.BULK, inspection.hotspots[0])
    for signal in inspection.signals:
        if signal.place:
            rank = _PlaceRank.POINTED_AT if signal.level > Level.LOW else _PlaceRank.LOW_SIGNAL
            yield _RankedPlace(signal.level, rank, Hotspot(signal.place, signal.text))
    for reason in reasons:
        if reason.source == "floor" and reason.place:
            yield _RankedPlace(reason.level, _PlaceRank.POINTED_AT, Hotspot(reason.place, reason.text))


def _lesson_places(routed: RoutedLesson) -> Iterator[_RankedPlace]:
    """Further places rank lower than the first, so that one lesson's hits cannot crowd out everything else."""
    applicable, lesson = routed.applicable, routed.applicable.checked.lesson
    name = f"{lesson.id} (not confirmed)" if applicable.checked.doubt else lesson.id
    # An exception's hit is code that the team has said is fine.
    places = applicable.touched if lesson.kind is Kind.EXCEPTION else applicable.places
    for index, at in enumerate(places):
        spot = Hotspot(at.place, f"{name} {lesson.title}: the change {at.because}")
        if index == 0:
            yield _RankedPlace(max(routed.level, Level.MEDIUM), _PlaceRank.LESSON, spot)
        else:
            yield _RankedPlace(routed.level, _PlaceRank.LESSON_AGAIN, spot)


def _other_edits(
    change: Change, inspection: Inspection, reasons: Sequence[RouteReason], fault_sites: Sequence[Hotspot]
) -> Iterator[_RankedPlace]:
    highest_reason = {path: reason for reason in reversed(reasons) for path in reason.paths}
    for spot in _fault_sites_first(inspection.hotspots, fault_sites):
        if spot.place.path in highest_reason:
            yield _covered_by(highest_reason[spot.place.path], spot)
        yield _RankedPlace(Level.LOW, _PlaceRank.OTHER_EDIT, spot)
    with_lines = {spot.place.path for spot in inspection.hotspots}
    for file in change.files:
        if file.path in highest_reason and file.path not in with_lines:
            why = file.status if file.form is FileForm.TEXT else f"{file.status}, not inspected"
            yield _covered_by(highest_reason[file.path], Hotspot(Place(file.path, 1, 1), why))


def _covered_by(reason: RouteReason, spot: Hotspot) -> _RankedPlace:
    label = _RULE_LABELS.get(reason.rule or "", f"under {reason.rule}")
    return _RankedPlace(reason.level, _PlaceRank.COVERED, Hotspot(spot.place, f"{spot.why}; {label}"))


def _fault_sites_first(spots: Sequence[Hotspot], fault_sites: Sequence[Hotspot]) -> list[Hotspot]:
    first, rest = [], list(spots)
    for site in fault_sites:
        spot = next((spot for spot in rest if overlap(spot.place, site.place)), None)
        first.append(Hotspot(spot.place, f"{spot.why}; {site.why}") if spot else site)
        rest = [other for other in rest if other is not spot]
    return first + rest


def _is_docs(spot: Hotspot) -> bool:
    return role_of_path(spot.place.path) is Role.DOCS
