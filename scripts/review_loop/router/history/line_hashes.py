"""A line is known by a checksum of its text, its mark. So it is followed through merges and moves with no blame."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import filterfalse
from zlib import crc32

_IDLE = re.compile(
    rb"[\s(){}\[\];,]*+(?:$|#(?!\[)|//|/\*|\*(?:[ /]|$)|--\s|(?:import|package|using|use)\s|from \S+ import\b|end$)"
)
_LAYOUT = b" \t\r\"',;"


def significant_lines(lines: Iterable[bytes]) -> list[bytes]:
    """Without layout, and without the lines that are blank, comments, imports or only brackets."""
    return list(filter(None, without_layout(filterfalse(_IDLE.match, lines))))


def without_layout(lines: Iterable[bytes]) -> list[bytes]:
    return b"\n".join(lines).translate(None, _LAYOUT).split(b"\n")


def net_changes(added: Iterable[bytes], removed: Iterable[bytes]) -> tuple[list[bytes], list[bytes]]:
    """The working lines that came and went. One that was only moved or laid out anew did neither."""
    came, went = significant_lines(added), significant_lines(removed)
    if set(came).isdisjoint(went):
        return came, went
    more, fewer = Counter(came), Counter(went)
    return list((more - fewer).elements()), list((fewer - more).elements())


def line_hashes(lines: Iterable[bytes]) -> set[int]:
    """Of working lines. A short one, such as `else:`, could have come from anywhere."""
    return {crc32(line) for line in lines if len(line) > 7}


def encoded(lines: Iterable[str]) -> list[bytes]:
    return "\n".join(lines).encode(errors="replace").split(b"\n")
