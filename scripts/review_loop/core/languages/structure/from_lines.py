"""A file's structure, from its indentation and the keywords that most languages share."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from review_loop.core.languages.code_text import CodeText
from review_loop.core.languages.functions import declared_function, declared_type
from review_loop.core.languages.structure.names import parse_target
from review_loop.core.languages.structure.records import (
    Bound,
    Decoration,
    Exit,
    Guarded,
    GuardedCode,
    Leaves,
    NameBinding,
    Parts,
    Scope,
)
from review_loop.core.regexes import lazy_regex

_MAX_COLUMNS = 500
_CONTINUATION = lazy_regex(r"[{)\]]|\}(?!\s*(?:else|catch|finally))|end\b")
_DECORATION = lazy_regex(r"(?:@|#?\[)([A-Z][\w.\\]*)(?!.*\s=\s[^)]*$)")
_IMPORT = lazy_regex(r"(?:import|using|use|require|require_relative)\s(?!var\b|\()")
_CLOSURE = lazy_regex(r"(?:=>|\bfunction\s*\(.*\)[^;]*?|\blambda do\b.*|->\s*\(.*\)\s*do)\s*\{?$")
_BRANCH = lazy_regex(r"(?:\}\s*)?(?:(else\s*|els(?=if)|el(?=if))?(if|unless)|(else))\b\s*")
_ARMS = {
    Guarded.LOOP: lazy_regex(r"(?:for|foreach|while|until|do|loop)\b|.*\bdo(?:\s*\|[^|]*\|)?$"),
    Guarded.CASE: lazy_regex(r"(?:case\b.*|default):"),
    Guarded.ARM: lazy_regex(r"when\b"),
    Guarded.HANDLER: lazy_regex(r"(?:\}\s*)?(?:catch|rescue|except)\b"),
}
_GOES_ON = lazy_regex(r"\s*(?:&&|\|\||and\b|or\b|[.<>=!])")
_MODIFIER = lazy_regex(r"(?<=[^\s=(]) +(if|unless) +")
_EXIT = lazy_regex(
    r"(?:^|[{);]\s*|\b(?:else|then|or|and) +|(?:\?\?|\|\||&&) *)(return|raise|throw|continue|break|next)"
    r"(?=$|[ ;(])(?! *[-+]?=)"
)
_LEAVES = {
    "return": Leaves.RETURN, "raise": Leaves.RAISE, "throw": Leaves.RAISE, "continue": Leaves.CONTINUE,
    "next": Leaves.CONTINUE, "break": Leaves.BREAK,
}  # fmt: skip
_ASSIGNMENT = lazy_regex(
    r"(?P<type>(?:[\w<>\[\],.?\\]++ ++){0,6}?)(?P<name>[@$\w][^\s=(),]*?)(?:: [\w<>?.]+)?\s*+(?:\{ get;[^}]*\}\s*+)?"
    r"(?P<operator>(?:[-+*/%.]|\|\||&&|\?\?)?=>?|<<)(?![=~])\s*+"
)
_DEFINED_BY_A_CALL = lazy_regex(r"""(?:define\(["']|(?:define_method|alias_method|alias)[ (]:?)(\w+)["']?[,)]?\s*""")
_PARAMETER = lazy_regex(
    r"[(, ]\s*+(?:[\w<>\[\].?\\]++\s++)*?[*&.]*+([$\w]+)\s*+(?:[=:]\s*+((?:[^,()]|\([^()]*\))*+))?(?=[,)]|$)"
)


class _Statement(NamedTuple):
    """A line, and the lines that are indented under it or close it."""

    text: str  # Of the first line, without its margin, comments and strings.
    begin: int
    stop: int
    parent: int  # The offset of the statement that holds it, or -1.


def parts_from_lines(source: CodeText) -> Parts:
    return _LineReader(source).read()


class _LineReader:
    def __init__(self, source: CodeText) -> None:
        self._code, self._bare = source.code, source.bare
        self._statements = _statements(source.bare_lines)
        self._parts = Parts([], [], [], [], [], [])
        self._decorations: list[Decoration] = []
        self._failed: dict[int, list[GuardedCode]] = {}  # For each parent, the arms so far of its latest `if`.
        self._function_stop = 0
        self._expression_stop = 0  # Up to here, lines continue an expression, and bind nothing.

    def read(self) -> Parts:
        for statement in self._statements:
            text, begin, stop, _ = statement
            if decoration := _DECORATION.match(text):
                self._decorations.append(Decoration(decoration[1], begin, stop))
                continue
            if _IMPORT.match(text):
                self._parts.listings.append(range(begin, stop))
            elif not self._add_definition(statement):
                self._add_control(statement)
                self._parts.bindings.extend(self._assignment(statement))
            self._decorations = []
        return self._parts

    def _add_definition(self, statement: _Statement) -> bool:
        text, begin, stop, _ = statement
        type_name = declared_type(text)
        name = type_name or declared_function(text) if begin >= self._function_stop else ""
        if not name or (text.endswith(";") and "=>" not in text and "{" not in text):
            return False
        self._parts.scopes.append(Scope(name, not type_name, begin, stop, tuple(self._decorations)))
        if type_name:
            self._parts.bindings.append(NameBinding((name,), Bound.TYPE, begin, stop, replaces=False))
            return True
        self._function_stop = stop
        if opening := re.match(r"def [\w.?!=]+(?= |$)", text):  # Its parameters, if any, have no brackets.
            header = range(begin + opening.end(), begin + len(text))
        else:
            header = range(begin + max(text.find("("), 0), self._after_brackets(begin, stop))
        self._expression_stop = body = header.stop
        replaces = bool(re.match(r"def |(?:function )?\w+\(\) *\{", text))  # Typed languages have overloads.
        variant = "".join(re.findall(r"^def self\.|(?<=\w)[?!=](?=\(|$)", text[: len(name) + 11]))
        binding = NameBinding(tuple(name.split(".")), Bound.FUNCTION, begin, stop, range(body, stop))
        self._parts.bindings.append(binding._replace(replaces=replaces, variant=variant))
        for found in _PARAMETER.finditer(self._bare, header.start, header.stop):
            default = range(*found.span(2)) if found[2] else range(0)
            self._parts.bindings.append(NameBinding((found[1],), Bound.PARAMETER, found.start(1), found.end(), default))
        return True

    def _add_control(self, statement: _Statement) -> None:
        text, begin, stop, parent = statement
        guards = self._parts.guards
        if branch := _BRANCH.match(text):
            earlier = self._failed.setdefault(parent, [])
            if not (branch[1] or branch[3]):
                earlier.clear()
            choice = earlier[0].choice if earlier else begin
            guards += [GuardedCode(_opposite(arm.guarded), arm.condition, begin, stop, choice) for arm in earlier]
            if branch[2]:
                earlier.append(self._condition(branch[2], begin + branch.end(), statement)._replace(choice=choice))
                guards.append(earlier[-1])
        elif guarded := next((guarded for guarded, pattern in _ARMS.items() if pattern.match(text)), None):
            guards.append(GuardedCode(guarded, "", begin, stop, begin if guarded is Guarded.LOOP else parent))
        elif modifier := _MODIFIER.search(text):
            guards.append(self._condition(modifier[1], begin + modifier.end(), statement))
        elif closure := _CLOSURE.search(text):
            self._parts.scopes.append(Scope("", True, begin + closure.start(), stop))
        for found in _EXIT.finditer(text) if "=>" not in text.partition("return")[0] else ():
            self._parts.exits.append(Exit(_LEAVES[found[1]], begin + found.start(1), begin + len(text)))

    def _condition(self, keyword: str, at: int, statement: _Statement) -> GuardedCode:
        stop = statement.begin + len(statement.text)
        if self._bare.startswith("(", at):
            after = self._after_brackets(at, statement.stop)
            stop = stop if _GOES_ON.match(self._bare, after, stop) else after
        guarded = Guarded.IF_TRUE if keyword == "if" else Guarded.IF_FALSE
        return GuardedCode(guarded, self._code[at:stop].rstrip(" {:"), statement.begin, statement.stop, statement.begin)

    def _assignment(self, statement: _Statement) -> Iterator[NameBinding]:
        text, begin, stop, _ = statement
        if begin < self._expression_stop:
            return
        if call := _DEFINED_BY_A_CALL.match(self._code, begin, stop):
            yield NameBinding((call[1],), Bound.VALUE, begin, stop, range(call.end(), stop))
        elif (found := _ASSIGNMENT.match(text)) and not _BRANCH.match(text):
            target, operator = self._code[begin + found.start("name") : begin + found.end("name")], found["operator"]
            target += "[0]" if operator == "<<" else ""
            if (name := parse_target(target)) and (operator != "=>" or found["type"]):
                bound = Bound.ITEM if target.endswith("]") else Bound.VALUE if operator in ("=", "=>") else Bound.UPDATE
                value = range(begin + found.end(), stop - (self._code[stop - 1] == ";"))
                yield NameBinding(name, bound, begin, stop, value, declares=bool(found["type"]))
        if text.endswith(("(", "[", ",")) or re.search(r"(?:=\s*\{|\bnew\b[^;]*)$", text):
            self._expression_stop = stop

    def _after_brackets(self, opening: int, limit: int) -> int:
        depth = 0
        for bracket in re.compile(r"[()]").finditer(self._bare, opening, limit):
            depth += 1 if bracket[0] == "(" else -1
            if depth == 0:
                return bracket.end()
        return limit


def _opposite(guarded: Guarded) -> Guarded:
    return Guarded.IF_FALSE if guarded is Guarded.IF_TRUE else Guarded.IF_TRUE


def _statements(lines: list[str]) -> list[_Statement]:
    statements: list[_Statement] = []
    open_: list[tuple[int, int]] = []  # The indent and index of each statement that may go on.
    stop = 0

    def close_from(indent: int) -> None:
        while open_ and open_[-1][0] >= indent:
            index = open_.pop()[1]
            statements[index] = statements[index]._replace(stop=stop)

    for offset, line in zip(accumulate((len(line) + 1 for line in lines), initial=0), lines, strict=False):
        if not (text := line.strip()):
            continue
        margin = len(line) - len(line.lstrip())
        indent = len(line[:margin].expandtabs())
        if _CONTINUATION.match(text) or line.startswith(('"', "#")):
            close_from(indent + 1 if indent or text[0] not in '"#' else _MAX_COLUMNS)
        else:
            close_from(indent)
            parent = statements[open_[-1][1]].begin if open_ else -1
            open_.append((indent, len(statements)))
            statements.append(_Statement(text[:_MAX_COLUMNS], offset + margin, 0, parent))
        stop = offset + len(line.rstrip())
    close_from(0)
    return statements
