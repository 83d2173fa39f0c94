"""Dotted names, as any language writes them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from review_loop.core.regexes import lazy_regex

if TYPE_CHECKING:
    from review_loop.core.languages.code_text import CodeText
    from review_loop.core.languages.structure.records import Name

ANY_KEY = "[]"  # The part that stands for a key which is not a literal.
MUTATORS = "(?:append|extend|insert|add|update|remove|discard|pop|clear|push|unshift|splice|set|delete|put|putAll)"

_MAX_NAME_LENGTH = 500
_WORD = r"(?:[^\W\d]|\$)[\w$]*+"
_DOTTED = rf"""(?:@@?)?{_WORD}(?:\s*+(?:[?!&]?\.|::|->(?!\s))\s*+{_WORD}|\[(?:"[\w\s.-]*+"|'[\w\s.-]*+'|:\w++)\])*+"""
_TARGET = lazy_regex(rf"(?s)\*?({_DOTTED})(\[.*\])?")
_MENTION = lazy_regex(rf"(?<![\w$@])(?:(?<=\.\.)|(?<!\.)(?<!::)(?<!->)){_DOTTED}")
_PART = lazy_regex(r"""(?<=\[")[^"]*|(?<=\[')[^']*|[\w$]+""")
_ASSIGNED = lazy_regex(r"\s*+(?::=|=(?![=>~]))")
_LITERAL_START = lazy_regex(r"(?:Object\.freeze\(|[&\w.:\[\]]*\s*)\{|dict\(|\[")
_ENTRY_KEY = lazy_regex(r"""\s*+["':]?([\w$. -]+?)["']?\s*+(?:=>|:(?!:)|=(?!=))\s*+""")
_BRACKET_OR_COMMA = lazy_regex(r"[][(){},]")
_VARIABLE = lazy_regex(rf"(?:(?<=\.\.)|(?<![\w$@.])){_WORD}")
_WORDS = lazy_regex(r"\w+")


def words_in(text: str) -> set[str]:
    return set(_WORDS.findall(text))


def is_named_as_a_constructor(name: str) -> bool:
    return bool(
        re.fullmatch(r"__(?:post_)?init__|constructor|initialize|__construct|init|default|[nN]ew(?:[A-Z]\w*)?", name)
    )


def parse_target(text: str) -> Name | None:
    """The name that an assignment's left side sets. None for a pattern or a call."""
    found = _TARGET.fullmatch(text)
    return found and (*_parts(found[1]), *([ANY_KEY] if found[2] else []))


def names_read(source: CodeText, begin: int, stop: int) -> Iterator[tuple[Name, int]]:
    """The names in this code with their offsets, less assigned names, keys and the keywords of arguments."""
    for found in _MENTION.finditer(source.bare, begin, stop):
        at, end = found.span()
        is_prefix_of_a_string = source.bare.startswith('"', end)
        if not is_prefix_of_a_string and not is_set_or_key(source, at, end):
            yield _parts(source.code[at:end]), at


def is_set_or_key(source: CodeText, begin: int, stop: int) -> bool:
    """Whether the name at these offsets is assigned to, or is a key or the keyword of an argument."""
    bare = source.bare
    has_colon = bare.startswith(":", stop) and not bare.startswith("::", stop)
    is_key = has_colon and bare[max(begin - 100, 0) : begin].rstrip().endswith(("{", ",", "("))
    return is_key or bool(_ASSIGNED.match(bare, stop))


def renamed(source: CodeText, renames: Mapping[str, str]) -> str:
    """The code with these variables renamed. Members and the text of strings stay."""
    parts, done = [], 0
    for found in _VARIABLE.finditer(source.bare):
        if found[0] in renames:
            parts += [source.code[done : found.start()], renames[found[0]]]
            done = found.end()
    return "".join([*parts, source.code[done:]])


def name_ending_at(source: CodeText, stop: int) -> tuple[Name, int]:
    """The dotted name that ends here, and its offset. Empty for a member of an expression, as in `f().total`."""
    earliest = max(stop - _MAX_NAME_LENGTH, 0)
    for found in _MENTION.finditer(source.bare, max(source.bare.rfind("\n", earliest, stop), earliest), stop):
        if found.end() == stop:
            return _parts(source.code[found.start() : stop]), found.start()
    return (), stop


def entry_of(source: CodeText, literal: range, key: str) -> range | None:
    """The value of a key in a literal. None unless it has the key once, and nothing that could override it."""
    opening = _LITERAL_START.match(source.bare, literal.start, literal.stop)
    if opening is None:
        return None
    found, items = [], items_from(source, opening.end(), literal.stop)
    for item in items:
        name, value = keyed(source, item)
        if name == key:
            found.append(value)
        elif found and is_spread(source, item):
            return None
    rest = source.bare[items[-1].stop + 1 : literal.stop] if found else ""
    return found[0] if len(found) == 1 and re.fullmatch(r"[\s)]*(?:as const|\.freeze|satisfies .*)?", rest) else None


def items_from(source: CodeText, begin: int, limit: int) -> list[range]:
    """The parts between commas, from just after a bracket to the one that closes it. Empty if none does."""
    items, depth = [], 1
    for mark in _BRACKET_OR_COMMA.finditer(source.bare, begin, limit):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == 0 or (depth == 1 and mark[0] == ","):
            items.append(range(begin, mark.start()))
            begin = mark.end()
        if depth == 0:
            return items
    return []


def keyed(source: CodeText, item: range) -> tuple[str, range]:
    """The key of an entry or the keyword of an argument, if it has one, and its value."""
    key = _ENTRY_KEY.match(source.code, item.start, item.stop)
    return (key[1], range(key.end(), item.stop)) if key else ("", item)


def is_spread(source: CodeText, item: range) -> bool:
    return source.code[item.start : item.stop].lstrip().startswith(("*", "..."))


def _parts(dotted: str) -> Name:
    parts = tuple(_PART.findall(dotted))
    if dotted.startswith("@"):
        return "self", *parts
    return parts[0], *(part.removeprefix("$") for part in parts[1:])
