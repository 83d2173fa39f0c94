"""Every plant that fits in the given lines of one file."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from review_loop.core.languages.syntax.mutation import STRINGS, Mutation, MutationKind
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.spec.mutants.operators.exempt import holds_a_message, is_quiet
from review_loop.spec.mutants.operators.expressions import condition_sites, literal_sites, operator_sites
from review_loop.spec.mutants.operators.statements import return_sites, statement_sites


def find_mutations(tree: Tree, lines: Sequence[int]) -> list[Mutation]:
    """`lines` is sorted. A site lies wholly in those lines."""
    ends = [index for index, letter in enumerate(tree.text) if letter == "\n"]
    wanted = set(lines)
    found: dict[tuple[int, int, str], Mutation] = {}
    for site in _walk(tree, lines):
        spanned = range(bisect_left(ends, site.begin) + 1, bisect_left(ends, site.stop) + 2)
        if wanted.issuperset(spanned) and tree.text[site.begin : site.stop] != site.text:
            found.setdefault(site[1:], _kept_apart(site, tree.text))
    return list(found.values())


def _kept_apart(site: Mutation, source: str) -> Mutation:
    """With a space wherever it would join two words, as in `return-x`. A constant is changed from within."""
    if site.kind is MutationKind.CONSTANT:
        return site
    before, text, after = source[site.begin - 1 : site.begin], site.text, source[site.stop : site.stop + 1]
    left, right = (" " * bool(re.fullmatch(r"\w\w", pair)) for pair in (before + (text + after)[:1], text[-1:] + after))
    return site._replace(text=left + text + right)


def first_syntax_error(tree: Tree, lines: Sequence[int]) -> int | None:
    """The line of a syntax error beside these lines. One elsewhere may only be syntax that the parser lacks."""
    around = [node for node in tree.root.children if _touches(node, lines)]
    near = (fault for fault in tree.faults if _touches(fault, lines) or any(node.holds(fault) for node in around))
    return min((fault.start for fault in near), default=None)


def _touches(node: Node, lines: Sequence[int]) -> bool:
    return bisect_left(lines, node.start) < bisect_right(lines, node.end)


def _walk(tree: Tree, lines: Sequence[int]) -> Iterator[Mutation]:
    pending = [(tree.root, False)]
    while pending:
        node, in_message = pending.pop()
        if not _touches(node, lines) or is_quiet(node) or (in_message and node.kind in STRINGS):
            continue
        in_message = in_message or holds_a_message(node)
        yield from literal_sites(node, tree)
        yield from return_sites(node, tree)
        yield from (site for site in statement_sites(node, tree) if not in_message or site.kind is MutationKind.GUARD)
        if not in_message:
            yield from operator_sites(node, tree)
            yield from condition_sites(node, tree)
        pending += [(child, in_message) for child in reversed(node.children)]
