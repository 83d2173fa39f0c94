"""Knowing a line by a hash of its text, so that it can be followed through merges and moves without `git blame`."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import filterfalse
from zlib import crc32

_INSIGNIFICANT = re.compile(
    rb"[\s(){}\[\];,]*+(?:$|#(?!\[)|//|/\*|\*(?:[ /]|$)|--\s|(?:import|package|using|use)\s|from \S+ import\b|end$)"
)
_LAYOUT = b" \t\r\"',;"


def significant_lines(lines: Iterable[bytes]) -> list[bytes]:
    """Strip the layout from each line, and drop those that are blank, comments, imports or only brackets."""
    return list(filter(None, without_layout(filterfalse(_INSIGNIFICANT.match, lines))))


def without_layout(lines: Iterable[bytes]) -> list[bytes]:
    return b"\n".join(lines).translate(None, _LAYOUT).split(b"\n")


def net_changes(added: Iterable[bytes], removed: Iterable[bytes]) -> tuple[list[bytes], list[bytes]]:
    """Return the significant lines that were added and removed, less those that were only moved or reformatted."""
    new, old = significant_lines(added), significant_lines(removed)
    if set(new).isdisjoint(old):
        return new, old
    new_counts, old_counts = Counter(new), Counter(old)
    return list((new_counts - old_counts).elements()), list((old_counts - new_counts).elements())


def line_hashes(lines: Iterable[bytes]) -> set[int]:
    """Hash significant lines. A short one, such as `else:`, could have come from anywhere, so it is left out."""
    return {crc32(line) for line in lines if len(line) > 7}


def encode_lines(lines: Iterable[str]) -> list[bytes]:
    return "\n".join(lines).encode(errors="replace").split(b"\n")
