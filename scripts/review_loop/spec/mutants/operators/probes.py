"""Probes: statements put in front of others, which leave a mark when they run and change nothing else.

A mark is an empty folder named by the probe's number. That needs no library in any language, and works from any
thread or process. No probe adds a line, so line numbers stay as they were.
"""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise
from operator import attrgetter

from review_loop.core.languages.base import Language
from review_loop.core.languages.syntax.mutation import ProbePoint
from review_loop.core.languages.syntax.tree import Tree


def probe_points(tree: Tree, spans: Iterable[tuple[int, int]]) -> Iterator[ProbePoint | None]:
    """For each span of characters, yield a point that execution passes before the span takes effect, or None."""
    language = tree.language
    children = cache(lambda node: node.children)  # Cached: a table may have thousands of children, each mutated.
    for begin, stop in spans:
        around = [tree.root]
        while inner := children(around[-1]):
            node = inner[bisect_right(inner, begin, key=attrgetter("begin")) - 1]
            if not node.begin <= begin <= stop <= node.stop:
                break
            around.append(node)
        points = (language.probe_point(node, parent) for node, parent in pairwise(reversed(around)))
        can_probe = language.has_probes and not any(map(language.runs_at_compile_time, around))
        yield next(filter(None, points), None) if can_probe else None


def with_probes(text: str, language: Language, points: Mapping[ProbePoint, int], folder: str) -> str:
    """Return the source with a numbered probe at each point. The probes make their marks in `folder`."""
    insertions = []
    for point, number in points.items():
        probe = language.probe(json.dumps(f"{folder}/{number}", ensure_ascii=False))
        if point.stop is None:
            insertions.append((point.begin, f"{probe}; "))
        else:
            insertions += [(point.begin, f"({probe} or ("), (point.stop, "))")]
    if points and (needed := language.probe_import(text)):
        insertions.append(needed)
    parts, position = [], 0
    for offset, inserted in sorted(insertions):
        parts += [text[position:offset], inserted]
        position = offset
    return "".join([*parts, text[position:]])
