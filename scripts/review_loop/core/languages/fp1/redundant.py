"""Drop the punctuation that formatters add and remove without changing what the code means."""

import re
from typing import NamedTuple

from review_loop.core.languages.fp1.lexicon import JAVASCRIPT, PYTHON, RUST, Lexicon

# Prefixes that mark a token's kind. They start with white space, which no plain token contains.
STATEMENT = b"\n"  # Starts a statement where indentation has meaning. The statement's depth follows.
COMMENT = b" #"
STRING = b' "'
TUPLE_COMMA = b" ,"

OPENERS = frozenset((b"(", b"[", b"{"))
CLOSERS = frozenset((b")", b"]", b"}"))


class Token(NamedTuple):
    text: bytes
    line: int
    offset: int  # In the file's skeleton: its text without layout (see `tokens.py`).
    width: int  # How much of the skeleton it covers; 0 for brackets, commas and the like.


def _table(*rows: tuple[int, bytes]) -> dict[bytes, int]:
    return {word: strength for strength, words in rows for word in words.split()}


# Operator precedence. Where languages differ, an operator counts as looser inside parentheses and tighter beside them,
# so that the parentheses stay.
_ASSIGNMENTS = b"= += -= *= /= %= |= &= ^= //= **= <<= >>= ||= &&= ??="
_SAME_EVERYWHERE = (
    (3, b"or ||"),
    (4, b"and &&"),
    (5, b"not"),
    (6, b"== != === !== < > <= >= in is instanceof"),
    (7, b"+ -"),
    (8, b"* / % //"),
)
_LEFT_TO_RIGHT = (3, 4, 7, 8)
_TIGHTEST, _OPERAND = 10, 11
_INSIDE = _table(
    (0, b"for yield := ;"),
    (2, _ASSIGNMENTS + b" if else lambda ? : => as ?? satisfies"),
    *_SAME_EVERYWHERE,
    (6, b"| & ^ << >> >>>"),
    (9, b"! ~ ** ++ -- await typeof new void delete function ?."),
)
_BEFORE = _table(
    (1, _ASSIGNMENTS + b" ( [ { , ; : := => -> ? return throw raise assert import del with except case yield"),
    (1, b"if elif else while for switch range"),
    *_SAME_EVERYWHERE,
    (_TIGHTEST, b"await typeof"),
)
_AFTER = _table((1, b") ] { } , ; : = as for else"), (2, b"if ?"), *_SAME_EVERYWHERE)
_TAKES_BARE_TUPLE = frozenset(b"= return for import del with".split())
_WORD = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")


def drop_redundant(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    code = [index for index, token in enumerate(tokens) if not token.text.startswith(COMMENT)]
    edge = [STATEMENT] * 2
    texts = [*edge, *(tokens[index].text for index in code), *edge]
    lines = [0, 0, *(tokens[index].line for index in code), 0, 0]
    edits = _TokenEdits(texts, lines, lexicon).find()
    rewritten = {code[at - 2]: text for at, text in edits.items()}
    return [
        token._replace(text=rewritten[index]) if index in rewritten else token
        for index, token in enumerate(tokens)
        if rewritten.get(index) != b""
    ]


class _TokenEdits:
    """Finds replacement texts, keyed by token position. An empty text drops the token."""

    def __init__(self, texts: list[bytes], lines: list[int], lexicon: Lexicon) -> None:
        self._texts, self._lines, self._lexicon = texts, lines, lexicon
        self._edits: dict[int, bytes] = {}

    def find(self) -> dict[int, bytes]:
        texts = self._texts
        groups: list[tuple[int, list[int]]] = [(0, [])]  # Each open bracket, and the tokens directly inside it.
        for at in range(2, len(texts) - 2):
            text = texts[at]
            if text in OPENERS:
                groups.append((at, []))
            elif texts[groups[-1][0]] + text in (b"()", b"[]", b"{}"):
                opener, inside = groups.pop()
                self._group(opener, at, inside, is_nested=len(groups) > 1)
            else:
                groups[-1][1].append(at)
                self._single(at, texts[groups[-1][0]])
        return self._edits

    def _single(self, at: int, bracket: bytes) -> None:
        before, text, after = self._texts[at - 1 : at + 2]
        if self._lexicon.optional_semicolons:
            if text == b";" and bracket != b"(":
                self._edits[at] = b""
            elif text == b"return" and (after in (b";", b"}") or self._lines[at + 1] > self._lines[at]):
                self._edits[at] = b"return;"  # A line break here ends the statement.
        if self._lexicon is PYTHON and text == b"," and (after[:1] == STATEMENT or after == b"="):
            self._edits[at] = TUPLE_COMMA
        is_key = self._lexicon is JAVASCRIPT and bracket == b"{" and before in (b"{", b",") and after == b":"
        if is_key and text.startswith(STRING + b'"') and _WORD.fullmatch(text[3:]):
            self._edits[at] = text[3:]

    def _group(self, opener: int, closer: int, inside: list[int], is_nested: bool) -> None:
        texts = self._texts
        is_paren, before = texts[opener] == b"(", texts[opener - 1]
        is_applied = self._ends_operand(opener - 1)  # A call or a subscript.
        commas = sum(texts[at] == b"," for at in inside)
        if texts[closer - 1] == b",":
            can_be_tuple = (
                self._lexicon in (PYTHON, RUST) and not is_applied and before not in (b"import", b"with")
                if is_paren
                else self._lexicon is PYTHON and is_applied and texts[opener] == b"["
            )
            self._edits[closer - 1] = TUPLE_COMMA if can_be_tuple and commas == 1 else b""
        if not is_paren:
            return
        if self._is_decoration(opener, closer) or (
            not is_applied and self._only_groups(opener, closer, inside, commas > 0, is_nested)
        ):
            self._edits[opener] = self._edits[closer] = b""

    def _is_decoration(self, opener: int, closer: int) -> bool:
        keyword, after = self._texts[opener - 2], self._texts[closer + 1]
        if self._lexicon is JAVASCRIPT and closer == opener + 2 and after == b"=>":
            return True
        return closer == opener + 1 and (keyword == b"class" or (keyword == b"new" and after not in (b".", b"(", b"[")))

    def _only_groups(self, opener: int, closer: int, inside: list[int], has_comma: bool, is_nested: bool) -> bool:
        texts = self._texts
        before, after = texts[opener - 1], texts[closer + 1]
        if closer == opener + 1 or (before == b"=>" and texts[opener + 1] == b"{"):
            return False
        if has_comma:
            whole = (before in _TAKES_BARE_TUPLE or before[:1] == STATEMENT) and not is_nested
            return self._lexicon is PYTHON and whole and (after[:1] == STATEMENT or after in (b"=", b"in", b":"))
        loosest = min((self._strength_inside(texts[at]) for at in inside), default=_OPERAND)
        left = 1 if before[:1] == STATEMENT else _BEFORE.get(before, _TIGHTEST)
        if before in (b"-", b"+", b"*") and not self._ends_operand(opener - 2):
            left = _TIGHTEST
        right = 1 if after[:1] == STATEMENT else _AFTER.get(after, _TIGHTEST)
        if self._lexicon.optional_semicolons and after not in _AFTER and after not in _INSIDE and _WORD.match(after):
            right = 1  # The next statement begins.
        return loosest > left and (loosest > right or (loosest == right and right in _LEFT_TO_RIGHT))

    def _ends_operand(self, at: int) -> bool:
        text = self._texts[at]
        if text in (b">", b"!", b"?."):  # `f<T>(x)`, `assert!(x)`, `f?.(x)`
            return self._lexicon is not PYTHON and bool(_WORD.match(self._texts[at - 1]) or text != b"!")
        is_keyword = text in _BEFORE and self._texts[at - 1] != b"."
        return text in CLOSERS or text.startswith(STRING) or text[:1].isdigit() or (
            bool(_WORD.match(text)) and not is_keyword
        )  # fmt: skip

    @staticmethod
    def _strength_inside(text: bytes) -> int:
        is_operand = text == b"." or text.startswith(STRING) or text[:1].isdigit() or _WORD.match(text)
        return _INSIDE.get(text, _OPERAND if is_operand else 2)
