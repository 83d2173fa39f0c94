"""Where a trigger's patterns match the code as it is now."""

from collections.abc import Sequence
from typing import NamedTuple

from review_loop.core.change.compare import LARGEST_FILE
from review_loop.core.git.snapshot import Snapshot
from review_loop.core.globs import Patterns
from review_loop.core.languages.roles import is_test_file
from review_loop.core.lessons.lesson import Trigger
from review_loop.core.lessons.triggers.hits import TriggerHit
from review_loop.lessons.editing.examples import found_in
from review_loop.lessons.editing.past_hits import may_match

MOST_SEARCHED = 500  # Files that have a pattern's words.


class CurrentMatches(NamedTuple):
    hits: list[TriggerHit]  # Those in tests come last.
    is_whole: bool


def find_current_matches(tree: Snapshot, triggers: Sequence[Trigger], scope: Patterns) -> CurrentMatches:
    paths = sorted(filter(scope.matches, tree.entries), key=lambda path: (is_test_file(path), path))
    hits: list[TriggerHit] = []
    searched = 0
    for path, data in zip(paths, tree.read_many(paths, LARGEST_FILE), strict=True):
        if data and may_match(triggers, path, data) and (searched := searched + 1) <= MOST_SEARCHED:
            text = data.decode("utf-8-sig", "replace")
            hits += (hit._replace(trigger=each) for each in triggers for hit in found_in(each, path, text))
    return CurrentMatches(hits, searched <= MOST_SEARCHED)
