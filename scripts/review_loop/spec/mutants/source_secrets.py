"""Mutants in a file that holds secrets. They are made in the real text, and shown masked."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from operator import eq
from typing import NamedTuple

from review_loop.core.languages.syntax.tree import Tree
from review_loop.core.masking import mask


class _SecretSpan(NamedTuple):
    """The part of one line from its first secret to its last."""

    begin: int
    stop: int
    text: str
    masked: str


class SourceSecrets:
    def __init__(self, source: str) -> None:
        self._spans = list(_secret_spans(source))

    def secret_literals(self, tree: Tree) -> list[range]:
        """Return the positions inside each string literal that holds a secret."""
        return [
            range(node.begin + 1, node.stop)
            for node in tree.find(tree.grammar.strings)
            if any(each.begin < node.stop and node.begin < each.stop for each in self._spans)
        ]

    def splits_a_secret(self, begin: int, stop: int) -> bool:
        """Whether an edit of this span would leave part of a secret, which nothing could then recognise."""
        return any(each.begin < edge < each.stop for each in self._spans for edge in (begin, stop))

    def masked(self, text: str, begin: int, stop: int) -> str:
        """Mask `text`, which is the source from `begin` to `stop`, or what a mutant makes of it.

        A mutant may take away what shows that a value is a secret, such as its name, so the source decides.
        """
        near = {each.text: each.masked for each in self._spans if begin <= each.begin < stop}
        if near:
            longest_first = "|".join(map(re.escape, sorted(near, key=len, reverse=True)))
            text = re.sub(longest_first, lambda found: near[found[0]], text)
        return text


def common_prefix_length(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


def _secret_spans(source: str) -> Iterator[_SecretSpan]:
    lines = source.split("\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    for line, masked, start in zip(lines, mask(source).split("\n"), starts, strict=False):
        if line != masked:
            head = common_prefix_length(line, masked)
            tail = common_prefix_length(line[head:][::-1], masked[head:][::-1])
            if text := line[head : len(line) - tail]:
                yield _SecretSpan(start + head, start + head + len(text), text, masked[head : len(masked) - tail])
