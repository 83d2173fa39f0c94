"""Showing what happened to a lesson's lines, as a diff."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from textwrap import dedent

from review_loop.core.lessons.evidence.tracker import Evidence

_CONTEXT_LINES = 1


def evidence_diff(evidence: Evidence) -> list[str]:
    """The changed lines with `-` or `+`, among their neighbours. Empty if the old lines are unknown, or look the same.

    Pass evidence that has been through `with_masked_lines`.
    """
    then, now = evidence.then, evidence.now
    if not then:
        return []
    # A block that is indented as a whole would otherwise differ in every line.
    hunks = _hunks(_dedented(then), _dedented(now)) or _hunks(then, now)
    lines: list[str] = []
    for hunk in hunks:
        if lines:
            lines.append(" ...")
        for tag, old_start, old_stop, new_start, new_stop in hunk:
            if tag != "equal":
                lines += [f"-{line}" for line in then[old_start:old_stop]]
            lines += [f"{' ' if tag == 'equal' else '+'}{line}" for line in now[new_start:new_stop]]
    return lines


def _hunks(then: Sequence[str], now: Sequence[str]) -> list[list[tuple[str, int, int, int, int]]]:
    return list(SequenceMatcher(None, then, now).get_grouped_opcodes(_CONTEXT_LINES))


def _dedented(lines: Sequence[str]) -> list[str]:
    return dedent("\n".join(lines)).split("\n") if lines else []
