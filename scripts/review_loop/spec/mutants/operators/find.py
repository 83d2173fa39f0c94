"""Every mutation that fits in the given lines of one file."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from review_loop.core.languages.syntax.mutation import Mutation, MutationKind, is_string
from review_loop.core.languages.syntax.tree import Node, Tree
from review_loop.spec.mutants.operators.exempt import holds_user_facing_text, is_exempt
from review_loop.spec.mutants.operators.expressions import condition_mutations, literal_mutations, operator_mutations
from review_loop.spec.mutants.operators.statements import return_mutations, statement_mutations


def find_mutations(tree: Tree, lines: Sequence[int]) -> list[Mutation]:
    """Return the mutations that lie wholly within `lines`, which must be sorted."""
    line_ends = [index for index, character in enumerate(tree.text) if character == "\n"]
    wanted = set(lines)
    found: dict[tuple[int, int, str], Mutation] = {}
    for mutation in _walk(tree, lines):
        spanned = range(bisect_left(line_ends, mutation.begin) + 1, bisect_left(line_ends, mutation.stop) + 2)
        if wanted.issuperset(spanned) and tree.text[mutation.begin : mutation.stop] != mutation.text:
            found.setdefault((mutation.begin, mutation.stop, mutation.text), _spaced(mutation, tree.text))
    return list(found.values())


def first_syntax_error(tree: Tree, lines: Sequence[int]) -> int | None:
    """Return the line of the first syntax error near `lines`. Errors elsewhere may only be gaps in the parser."""
    around = [node for node in tree.root.children if _touches(node, lines)]
    near = (each for each in tree.syntax_errors if _touches(each, lines) or any(node.contains(each) for node in around))
    return min((error.start for error in near), default=None)


def _walk(tree: Tree, lines: Sequence[int]) -> Iterator[Mutation]:
    pending = [(tree.root, False)]
    while pending:
        node, in_message = pending.pop()
        if not _touches(node, lines) or is_exempt(node) or (in_message and is_string(node)):
            continue
        in_message = in_message or holds_user_facing_text(node)
        yield from literal_mutations(node)
        yield from return_mutations(node)
        yield from (each for each in statement_mutations(node) if not in_message or each.kind is MutationKind.GUARD)
        if not in_message:
            yield from tree.language.extra_mutations(node)
            yield from operator_mutations(node, tree)
            yield from condition_mutations(node)
        pending += [(child, in_message) for child in reversed(node.children)]


def _touches(node: Node, lines: Sequence[int]) -> bool:
    return bisect_left(lines, node.start) < bisect_right(lines, node.end)


def _spaced(mutation: Mutation, source: str) -> Mutation:
    """Add a space wherever the edit would join two words, as in `return-x`. Edits of constants never need one."""
    if mutation.kind is MutationKind.CONSTANT:
        return mutation
    before, after = source[mutation.begin - 1 : mutation.begin], source[mutation.stop : mutation.stop + 1]
    joins = (before + (mutation.text + after)[:1], mutation.text[-1:] + after)
    left, right = (" " if re.fullmatch(r"\w\w", pair) else "" for pair in joins)
    return mutation._replace(text=left + mutation.text + right)
