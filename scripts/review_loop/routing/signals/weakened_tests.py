"""Tests that prove less than they did: deleted, skipped, or stripped of assertions."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from review_loop.levels import Level
from review_loop.routing.signals.edits import Edit
from review_loop.routing.signals.model import Place, Signal
from review_loop.routing.signals.pairing import Pair, Pairing, Site
from review_loop.routing.signals.phrases import code
from review_loop.routing.signals.roles import Role, has_test_name
from review_loop.routing.signals.skipped_tests import skip_signals
from review_loop.routing.signals.testing import assertions_in, is_test, title_of
from review_loop.syntax.languages import Language
from review_loop.syntax.tree import Node
from review_loop.text import count


def weakened_test_signals(edits: Sequence[Edit], pairing: Pairing) -> Iterator[Signal]:
    yield from _deleted(pairing)
    pairs = defaultdict(list)
    for pair in pairing.edited:
        pairs[pair.old.version].append(pair)
    fresh = {site.definition.node for site in pairing.added if site.definition}
    helpers = {site.name for site in pairing.added if site.version.role is Role.TEST}
    for edit in edits:
        yield from _out_of_reach(edit)
        if edit.role is Role.TEST or edit.new.language is Language.RUST:
            yield from skip_signals(edit, fresh)
            if edit.old.changed and edit.new.lines:
                yield from _stripped(edit, pairs[edit.old], helpers)


def _is_test(site: Site) -> bool:
    return is_test(site.definition, site.version)


def _deleted(pairing: Pairing) -> Iterator[Signal]:
    """A test that gives way to a new one in the same file was rewritten, and not deleted."""
    spare = Counter(site.version.file.path for site in pairing.added if _is_test(site) and _replaces(site))
    demoted = [pair.old for pair in pairing.edited if _is_test(pair.old) and not _is_test(pair.new)]
    for site in (*filter(_is_test, pairing.gone), *demoted):
        path = site.version.file.path
        if spare[path] and _replaces(site):
            spare[path] -= 1
        else:
            yield Signal("deleted-test", Level.MEDIUM, f"Deletes {title_of(site.definition)}.", site.place)


def _replaces(site: Site) -> bool:
    """Whether its first line is in a hunk that both removes and adds."""
    index = bisect_right(site.version.spans, site.line, key=lambda span: span.start) - 1
    return all(site.version.file.hunks[index])


def _out_of_reach(edit: Edit) -> Iterator[Signal]:
    """Test runners find files by their names."""
    old_path, path = edit.file.base_path, edit.file.path
    if old_path and old_path != path and has_test_name(old_path) and not has_test_name(path):
        text = f"Renames {code(old_path)}, so that its tests may no longer be found."
        yield Signal("skipped-test", Level.MEDIUM, text, Place(path, 1, 1))


def _stripped(edit: Edit, pairs: list[Pair], helpers: set[str]) -> Iterator[Signal]:
    """`helpers` names the functions that the change adds to the tests, which may assert in their place."""
    tests = [pair for pair in pairs if _is_test(pair.old) and pair.new.version is edit.new and pair.old.is_edited]
    if not tests:
        return
    old, new = (
        sorted((node.start, node.end) for node in assertions_in(version) if not _is_vacuous(node))
        for version in (edit.old, edit.new)
    )
    # Assertions that move to a helper or to another test leave the file with as many as before.
    if len(new) >= len(old):
        return
    delegated = sorted((call.node.start, call.end) for call in edit.new.calls if call.name in helpers)
    for pair in tests:
        kept = _within(new, pair.new)
        missing = len(_within(old, pair.old)) - len(kept)
        # A test that gains assertions too was rewritten, as when several are merged into one.
        if missing > 0 and not any(edit.new.touches(*span) for span in (*kept, *_within(delegated, pair.new))):
            first = edit.old.changed[bisect_left(edit.old.changed, pair.old.span[0])]
            text = f"Removes {count(missing, 'assertion')} from {title_of(pair.new.definition)}."
            yield Signal("removed-assertion", Level.MEDIUM, text, edit.old.place(first, first))


def _is_vacuous(assertion: Node) -> bool:
    text = assertion.text[:100].lower()
    return "true" in text and bool(re.fullmatch(r"[\w.!]++[ (]true\)?(?:\.tobe\(true\))?;?", text))


def _within(spans: list[tuple[int, int]], site: Site) -> list[tuple[int, int]]:
    start, end = site.span
    return spans[bisect_left(spans, (start, 0)) : bisect_left(spans, (end + 1, 0))]
