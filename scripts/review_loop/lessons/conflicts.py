"""Merge conflict markers in the lessons file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from review_loop.lessons.sections import Line

_MARKER = re.compile(r"(<{7}|\|{7}|>{7})(?: .*)?|(={7})\s*")


class Sides(NamedTuple):
    """The file as each side of a merge has it. With no markers, both are the whole file."""

    ours: list[Line]
    theirs: list[Line]
    markers: list[int]  # The first line of each conflict.
    is_balanced: bool


def split_sides(lines: Sequence[Line]) -> Sides:
    ours, theirs, markers, strays = [], [], [], 0
    inside = ""  # The first character of the last marker, within a conflict.
    for line in lines:
        found = _MARKER.fullmatch(line.text)
        # Outside a conflict, a row of equals signs underlines a heading.
        if found and (inside or not found[2]):
            sign = line.text[0]
            if not inside:
                markers.append(line.number)
            strays += inside + sign not in ("<", "<|", "<=", "|=", "=>")
            inside = "" if sign == ">" else sign
            continue
        if inside in ("", "<"):
            ours.append(line)
        if inside in ("", "="):
            theirs.append(line)
    return Sides(ours, theirs, markers, not inside and not strays)
