"""The order in which a budget is spent."""

from collections import Counter
from collections.abc import Sequence

from review_loop.levels import Level
from review_loop.mutation.model import Plant
from review_loop.routing.model import Route
from review_loop.routing.signals.model import Place
from review_loop.syntax.planting.site import Kind

_KINDS: dict[str, int] = {kind: place for place, kind in enumerate(Kind)}


def in_order(plants: Sequence[Plant], route: Route | None) -> list[Plant]:
    """Every line gets one plant before any gets a second, and within each round the riskiest lines come first."""
    depths: Counter[tuple[str, int]] = Counter()
    turns: Counter[tuple[str, int, int]] = Counter()
    risks = {
        place: _risk(*place, route) if route else (0, False) for place in {(plant.path, plant.line) for plant in plants}
    }
    ranked = []
    for plant in sorted(plants, key=lambda plant: _KINDS[plant.kind]):
        line = plant.path, plant.line
        turn = plant.path, depths[line], _KINDS[plant.kind]  # Files take turns, so a large one cannot use up the time.
        ranked.append(((depths[line], risks[line], _KINDS[plant.kind], turns[turn]), plant))
        depths[line] += 1
        turns[turn] += 1
    return [plant for _, plant in sorted(ranked)]


def _risk(path: str, line: int, route: Route) -> tuple[int, bool]:
    """Lower is riskier: by the highest reason that covers the line, and then by whether the route points at it."""

    def holds(place: Place | None) -> bool:
        return place is not None and place.path == path and place.start <= line <= place.end

    levels = (reason.level for reason in route.reasons if holds(reason.place) or path in reason.paths)
    return -max(levels, default=Level.LOW), not any(holds(spot.place) for spot in route.read_first)
