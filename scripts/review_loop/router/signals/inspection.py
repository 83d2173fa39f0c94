"""Run every detector on a change, and return its signals, size and hotspots."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from review_loop.core.change.change import Change
from review_loop.core.levels import Level
from review_loop.router.signals.dangers import danger_signals
from review_loop.router.signals.dependencies import dependency_signals
from review_loop.router.signals.edited_expectations import expectation_signals
from review_loop.router.signals.edits import FileEdit, read_edits
from review_loop.router.signals.hidden_characters import character_signals
from review_loop.router.signals.interfaces import interface_signals
from review_loop.router.signals.irreversible import irreversible_signals
from review_loop.router.signals.named_checks import named_check_signals, unparsed_check_signals
from review_loop.router.signals.not_inspected import not_inspected_signals
from review_loop.router.signals.pairing import AddedCode, pair_definitions
from review_loop.router.signals.removed_guards import guard_signals
from review_loop.router.signals.reviewer_claims import claim_signals
from review_loop.router.signals.secrets import credential_signals, secret_file_signals
from review_loop.router.signals.signal import Hotspot, Inspection, Signal
from review_loop.router.signals.size import measure_size
from review_loop.router.signals.weakened_tests import weakened_test_signals


def inspect_change(change: Change, generated: frozenset[str]) -> Inspection:
    """`generated` holds the paths that the protected branch marks as generated or vendored."""
    edits = read_edits(change, generated)
    measured = measure_size(edits)
    by_kind: dict[tuple[Level, str], list[Signal]] = defaultdict(list)
    for signal in dict.fromkeys((*_signals(change, edits), *measured.signals)):
        by_kind[signal.level, signal.name].append(signal)
    merged, hotspots = [], []
    for first, *more in sorted(by_kind.values(), key=lambda group: -group[0].level):
        text = f"{first.text.removesuffix('.')} (and {len(more):,} more)." if more else first.text
        merged.append(first._replace(text=text))
        if first.level is Level.HIGH:  # Only the first signal is shown, so keep the others' places as hotspots.
            hotspots += [Hotspot(signal.place, signal.text) for signal in more if signal.place]
    return measured._replace(signals=tuple(merged), hotspots=(*hotspots, *measured.hotspots))


def _signals(change: Change, edits: Sequence[FileEdit]) -> Iterator[Signal]:
    """Run every detector. Within a level, signals are shown in this order."""
    pairing = pair_definitions(edits)
    added = AddedCode(edits)
    yield from irreversible_signals(edits)
    yield from credential_signals(edits)
    yield from secret_file_signals(change)
    yield from guard_signals(pairing, added)
    yield from named_check_signals(pairing, added)
    yield from danger_signals(edits)
    yield from claim_signals(edits)
    yield from character_signals(edits)
    yield from interface_signals(change, edits, pairing)
    yield from dependency_signals(edits)
    yield from expectation_signals(edits)
    yield from weakened_test_signals(edits, pairing)
    for edit in edits:
        yield from unparsed_check_signals(edit)
        yield from not_inspected_signals(edit)
