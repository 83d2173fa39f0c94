"""Showing what happened to a lesson's lines, as a diff."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from textwrap import dedent

from review_loop.core.lessons.evidence.tracker import Evidence

_CONTEXT_LINES = 1


def evidence_diff(evidence: Evidence) -> list[str]:
    """The changed lines with `-` or `+`, among their neighbours. Empty if the old lines are unknown, or look the same.

    Pass evidence whose lines have been masked.
    """
    then, now = evidence.then, evidence.now
    if not then:
        return []
    # A block that is indented as a whole differs in every line, unless the margins are left out.
    matchers = SequenceMatcher(None, then, now), SequenceMatcher(None, _dedented(then), _dedented(now))
    diffs = (_diff(then, now, matcher) for matcher in matchers)
    return min(filter(None, diffs), key=len, default=[])


def _diff(then: Sequence[str], now: Sequence[str], matcher: "SequenceMatcher[str]") -> list[str]:
    lines: list[str] = []
    for hunk in matcher.get_grouped_opcodes(_CONTEXT_LINES):
        if lines:
            lines.append(" ...")
        for tag, old_start, old_stop, new_start, new_stop in hunk:
            if tag != "equal":
                lines += [f"-{line}" for line in then[old_start:old_stop]]
            lines += [f"{' ' if tag == 'equal' else '+'}{line}" for line in now[new_start:new_stop]]
    return lines


def _dedented(lines: Sequence[str]) -> list[str]:
    return dedent("\n".join(lines)).split("\n") if lines else []
