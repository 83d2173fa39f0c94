"""Code as coloured pieces of text. The template escapes them; nothing here makes markup."""

from collections.abc import Sequence
from contextlib import suppress

from pygments.lexers import get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from review_loop.core.output.escape import printable

Piece = tuple[str, str]  # A class, and its text.

_LONGEST = 300_000  # Characters. More is shown plain.
_CLASSES = (
    (Token.Comment, "comment"),
    (Token.Literal.String, "string"),
    (Token.Literal.Number, "number"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
)


def highlighted(path: str, lines: Sequence[str]) -> list[list[Piece]]:
    """Invisible characters are spelt out, since a reviewer must see them."""
    shown = [printable(line.expandtabs(4)) for line in lines]
    text = "\n".join([*shown, ""])
    with suppress(ClassNotFound):
        if len(text) <= _LONGEST:
            rows: list[list[Piece]] = [[]]
            for kind, piece in get_lexer_for_filename(path, stripnl=False).get_tokens(text):
                name = next((name for family, name in _CLASSES if kind[: len(family)] == family), "")
                first, *others = piece.split("\n")
                rows[-1].append((name, first))
                rows += [[(name, each)] for each in others]
            if ["".join(piece for _, piece in row) for row in rows[: len(shown)]] == shown:
                return rows
    return [[("", line)] for line in shown]
