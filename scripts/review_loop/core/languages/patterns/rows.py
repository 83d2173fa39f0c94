"""A parsed pattern as a row of tokens and holes. It has one row for each order of its keys."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, permutations, product
from typing import NamedTuple

from review_loop.core.languages.patterns.pieces import ELLIPSIS_COMMENT, IN_STRING, PLACEHOLDER, SHORTHAND, Piece

_MOST_ROWS = 24  # All the orders of four keys.
_KEYED = ("keyword_argument", "pair", SHORTHAND, "jsx_attribute", "keyed_element", "field_initializer")
# A node of these kinds may go on where the pattern stops: with an `else`, a submodule, or in Ruby, arguments.
_OPEN_ENDED = ("if", "if_statement", "if_expression", "try_statement", "dotted_name", "call")


class Hole(NamedTuple):
    name: str  # `$$$`, or the name after `$`.
    before: str = ""  # With `after`, the rest of the token that it is part of, as in Ruby's `:$NAME`.
    after: str = ""


class OpenEnd(NamedTuple):
    """Takes whatever is left of a node of this kind."""

    kind: str


ANY = Hole("$$$")
Row = tuple[str | Hole | OpenEnd, ...]


def rows_of(pattern: Piece) -> tuple[Row, ...]:
    *_, last = pattern.leaves()
    if last.token == ")" and not (last.raw or last.is_optional):  # A call with no parentheses may have more arguments.
        return tuple(row[:-1] for row in _rows(pattern))
    return tuple(_rows(pattern))


def _rows(piece: Piece) -> list[Row]:
    if not piece.parts:
        return [_leaf_row(piece)]
    choices = list(map(_rows, piece.parts))
    orders = _in_each_order(piece.parts, choices)
    rows = [tuple(chain(*each)) for each in islice((each for order in orders for each in product(*order)), _MOST_ROWS)]
    if piece.kind == SHORTHAND and piece.parent and len(piece.parent.parts) == 3:  # `{a}` may also be JSX's braces.
        rows.append((piece.text,))
    is_open_ended = piece.parent and piece.kind in _OPEN_ENDED and rows[0][-1] != ANY
    return [(*row, OpenEnd(piece.kind)) for row in rows] if is_open_ended else rows


def _in_each_order(parts: Sequence[Piece], choices: Sequence[list[Row]]) -> Iterator[list[list[Row]]]:
    """`choices` has the rows of each part. The order as typed comes first."""
    keyed = {at: choices[at] for at, part in enumerate(parts) if part.kind in _KEYED and choices[at] != [(ANY,)]}
    if [(ANY,)] in choices:  # The keys that it stands for may be anywhere among the others.
        comma = (",",) if any(part.token == "," for part in parts) else ()
        keyed = {at: [(ANY, *comma, *row, *comma, ANY) for row in rows] for at, rows in keyed.items()}
    for order in permutations(keyed.values()):
        placed = dict(zip(keyed, order, strict=True))
        yield [placed.get(at, rows) for at, rows in enumerate(choices)]


def _leaf_row(leaf: Piece) -> Row:
    token = leaf.token
    hole = PLACEHOLDER.search(token)
    if token == ELLIPSIS_COMMENT or (hole and token[0] == IN_STRING) or (hole and hole[0] == token and not hole[1]):
        return (ANY,)
    if hole:
        return (Hole(hole[1] or "_", token[: hole.start()], token[hole.end() :]),)
    # `a.save` is any call of `save`, while `a.save()` has no arguments.
    return () if not token or (token in "()" and leaf.is_optional) else (token,)
