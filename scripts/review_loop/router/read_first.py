"""The three places that most deserve a reviewer's first minutes."""

from collections.abc import Iterator, Sequence

from review_loop.core.change.change import Change, FileForm
from review_loop.core.languages.roles import Role, role_of_path
from review_loop.core.levels import Level
from review_loop.core.lines import overlap
from review_loop.router.risk.result import FaultSite
from review_loop.router.route import RoutedLesson, RouteReason
from review_loop.router.signals.signal import Hotspot, Inspection, Place

MOST_PLACES = 3
_EVIDENCE, _BULK, _POINTED_AT, _COVERED, _REST = range(5)


def choose_places(
    change: Change,
    inspection: Inspection,
    reasons: Sequence[RouteReason],
    lessons: Sequence[RoutedLesson],
    troubles: Sequence[FaultSite],
) -> tuple[Hotspot, ...]:
    ranked = sorted(_candidates(change, inspection, reasons, lessons, troubles), key=lambda each: (-each[0], each[1]))
    chosen: list[Hotspot] = []
    for _, rank, spot in ranked:
        # A file that is only in scope has had its turn once one of its places is chosen.
        is_taken = any(
            overlap(spot.place, other.place) or (rank == _COVERED and spot.place.path == other.place.path)
            for other in chosen
        )
        is_padding = rank >= _REST and _is_docs(spot) and not all(map(_is_docs, chosen))
        if not (is_taken or is_padding):
            chosen.append(spot)
        if len(chosen) == MOST_PLACES:
            break
    return tuple(chosen)


def _troubled_first(spots: Sequence[Hotspot], troubles: Sequence[FaultSite]) -> tuple[Hotspot, ...]:
    first, rest = [], list(spots)
    for trouble in troubles:
        spot = next((each for each in rest if overlap(each.place, trouble.place)), None)
        first.append(Hotspot(spot.place, f"{spot.why}; {trouble.why}") if spot else Hotspot(*trouble))
        rest = [each for each in rest if each is not spot]
    return *first, *rest


def _candidates(
    change: Change,
    inspection: Inspection,
    reasons: Sequence[RouteReason],
    lessons: Sequence[RoutedLesson],
    troubles: Sequence[FaultSite],
) -> Iterator[tuple[Level, int, Hotspot]]:
    for bearing, level, _ in lessons:
        lesson = bearing.checked.lesson
        is_doubted = " (not confirmed)" if bearing.checked.doubt else ""
        for place in bearing.touched:
            why = f"the lines of {lesson.id}{is_doubted}: {lesson.title}"
            yield max(level, Level.MEDIUM), _EVIDENCE, Hotspot(place, why)
    # The bulk of a large change comes before a detail at its edge, but never before a named high risk.
    if inspection.hotspots and any(signal.name == "size" for signal in inspection.signals):
        yield Level.MEDIUM, _BULK, inspection.hotspots[0]
    for signal in inspection.signals:
        if signal.place:
            yield (
                signal.level,
                _POINTED_AT if signal.level > Level.LOW else _REST + 1,
                Hotspot(signal.place, signal.text),
            )
    covering: dict[str, RouteReason] = {}
    for reason in reasons:
        if reason.source == "floor" and reason.place:
            yield reason.level, _POINTED_AT, Hotspot(reason.place, reason.text)
        for path in reason.paths:
            covering.setdefault(path, reason)
    for spot in _troubled_first(inspection.hotspots, troubles):
        if cover := covering.get(spot.place.path):
            yield cover.level, _COVERED, Hotspot(spot.place, f"{spot.why}; {_label(cover)}")
        yield Level.LOW, _REST, spot
    with_lines = {spot.place.path for spot in inspection.hotspots}
    for file in change.files:
        if file.path in covering and file.path not in with_lines:
            what = file.status if file.form is FileForm.TEXT else f"{file.status}, not inspected"
            yield (
                covering[file.path].level,
                _COVERED,
                Hotspot(Place(file.path, 1, 1), f"{what}; {_label(covering[file.path])}"),
            )


def _is_docs(spot: Hotspot) -> bool:
    return role_of_path(spot.place.path) is Role.DOCS


def _label(reason: RouteReason) -> str:
    labels = {"R2": "a sensitive path", "R3": "a rule of review", "R13": "perhaps under a lesson that is not read"}
    return labels.get(reason.rule or "", f"under {reason.rule}")
