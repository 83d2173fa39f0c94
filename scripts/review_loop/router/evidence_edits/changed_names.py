"""The names that a change may redefine or stop using, from its lines and their indentation alone.

Parsing is too slow to do for every lesson, so these names choose the few that are looked at. They err toward too many.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from review_loop.core.change.change import FileChange, Hunk
from review_loop.core.languages.code_text import code_text
from review_loop.core.languages.functions import declared_function, declared_type
from review_loop.core.languages.structure.names import MUTATORS, words_in
from review_loop.core.languages.table import parsed_language_of
from review_loop.core.lessons.evidence.homes import is_in_production
from review_loop.core.regexes import lazy_regex

_IMPORT = lazy_regex(r"(?:from|import|(?:pub )?use|export (?:type )?[{*])|.*\brequire\(")
_TARGET = lazy_regex(
    rf"(?!(?:if|elif|while|return|assert)\b)([^=(]*?)(?:[-+*/|&?:]*=(?![=~])|<<|\.{MUTATORS}\()"
    r"""|(?:(?:setattr|define|Object\.\w+)\(|(?:define_method|alias_method|alias)[ (]:?)([\w.]*,? *["'\w]*)"""
)
_DECLARATION = lazy_regex(r"(?:const|let|var|val|final) |[\w, ]+ :=|[\w<>\[\]]+ \w+ =")
_CONSTANT = lazy_regex(r"(?m)^( {0,4}+)(?:[\w<>]++ (?!=))*+(\w++)(?:: [^=\n]++| )= (.*)")
_WORD_OR_PATH = lazy_regex(r"[\w./@-]+")
_CALLED = lazy_regex(r"\b(\w+)\(")
_FIELD = lazy_regex(r"(\w+): ")
_LISTED_IMPORT = lazy_regex(r'\s++(?:\w++,|(?:\w++ )?".*")')
_KEYWORDS = frozenset({"from", "import", "as", "use", "pub", "export", "type", "const", "require", "static", "self"})
# A call, a member, a name of several words, or a value.
_MAY_NAME_A_DEFINITION = lazy_regex(r"(?m)\b(?:\w++\(|(?<=[.:>(])\w+|[a-z0-9]*+[A-Z_]\w*|(?<=[,=] )\w+|\w+$)")
_MAX_LINES_OF_A_SHORT_FUNCTION = 3
_MAX_ROUNDS = 3


class RedefinedNames:
    def __init__(self, file: FileChange) -> None:
        self.within: set[str] = set()  # All that matter to the file itself.
        self.exported: set[str] = set()  # Those that other files may import from it, or share with it.
        self.patched: set[str] = set()  # Those of other files that it assigns to.
        self.rerouted: set[str] = set()  # Functions that it calls in another way, or may override.
        self._new = code_text(file.path, file.new_text)
        self._language = parsed_language_of(file.path)
        old = code_text(file.base_path or file.path, file.old_text)
        toggled = [Hunk(range(was, was + 1), range(now, now + 1)) for was, now in file.toggled_lines]
        for hunk in (*file.hunks, *toggled):
            before = old.between(hunk.old.start, hunk.old.stop - 1)
            after = self._new.between(hunk.new.start, hunk.new.stop - 1)
            is_all_kept = set(_WORD_OR_PATH.findall(before)) <= set(_WORD_OR_PATH.findall(after))
            added = words_in(after) - words_in(before)
            self.rerouted.update(set(_CALLED.findall(before)) & set(_CALLED.findall(after)))
            for lines, numbers in ((old.lines, hunk.old), (self._new.lines, hunk.new)):
                for heads in headed_lines(lines, numbers):
                    self._add_line(lines, heads, added if is_all_kept and "as" not in added else None)
        # No other file could use a name that this one did not have, unless files share their names.
        shares_names = self._language is None or self._language.folder_is_package
        if not shares_names:
            self.exported = {name for name in self.exported if name in old.text}
        self.within |= self.exported | self.patched
        # Those by which it may have used another file's definition, and may now use something else.
        self.redirected = self.patched | self.exported
        if self.exported and not shares_names:
            self.redirected &= self.patched | self._imported | _imported_words(old.lines)
        for _ in range(_MAX_ROUNDS if self.within else 0):
            for name, value in self._constants:
                for names in (self.within, self.exported):
                    names.update([] if names.isdisjoint(value) else [name])

    @cached_property
    def _constants(self) -> list[tuple[str, set[str]]]:
        """Each constant of one line, with the words that it is made of."""
        found = _CONSTANT.findall(self._new.code)
        return [(name, words_in(value)) for margin, name, value in found if not (margin and name.islower())]

    def _add_line(self, lines: Sequence[str], heads: list[int], added_words: set[str] | None) -> None:
        """`heads` are as `headed_lines` gives them. If its hunk removes no word, `added_words` are the new ones."""
        is_in_function = False
        for number in heads:
            code, is_last = lines[number - 1].strip(), number == heads[-1]
            self.rerouted.update([] if is_last or not code.endswith("(") else _CALLED.findall(code))
            if is_in_function:
                self._add_assignment_in_function(code)
            elif _IMPORT.match(code):
                imported = words_in(" ".join(lines[number - 1 : heads[-1]])) if added_words is None else added_words
                self.within |= imported - _KEYWORDS
                self.exported |= imported - _KEYWORDS
                return
            elif name := declared_type(code):
                self.exported.update([name] if is_last else [])
            elif name := declared_function(code).rpartition(".")[2]:
                is_in_function = True
                self.within.add(name)
                self.rerouted.update([name] if is_last else [])
                self.exported.update([name] if is_last or _is_short(lines, number) else [])
            else:
                for target in _targets(code):
                    self.within.update(target)
                    (self.patched if len(target) > 1 else self.exported).update(target)
                    self.exported.add(target[-1])

    def _add_assignment_in_function(self, code: str) -> None:
        language = self._language
        if language and language.is_compiled:  # A constructor may set fields in a literal.
            (self.patched if language.folder_is_package else self.within).update(_FIELD.findall(code))
        for head, *members in [] if code.endswith(",") or _DECLARATION.match(code) else _targets(code):
            if not members and not (language and language.assigning_declares and "global " not in self._new.code):
                is_shared = language.folder_is_package if language else head.isupper()
                (self.patched if is_shared else self.within).add(head)
            elif not head.islower() or head in self._imported:
                self.patched.update([head] if head.isupper() else members)
            else:
                self.within.update(members[:1])

    @cached_property
    def _imported(self) -> set[str]:
        return _imported_words(self._new.lines)


def _imported_words(lines: Sequence[str]) -> set[str]:
    found = [line.partition(keyword)[2] for keyword in ("import ", "use ") for line in lines if keyword in line]
    found += [line.partition(" = require")[0] for line in lines if " = require" in line]
    return words_in(" ".join([*found, *filter(_LISTED_IMPORT.fullmatch, lines)]))


def _targets(code: str) -> list[list[str]]:
    """The parts of each dotted name that this line assigns to, or fills."""
    found = _TARGET.match(code)
    if found is None:
        return []
    if found[2] is not None:
        return [re.findall(r"\w+", found[2])] if re.search(r"\w", found[2]) else []
    if pattern := re.search(r"\{(.*)\}", found[1]):
        return [[word] for word in words_in(pattern[1])]
    untyped = re.sub(r"<.*>|: .*", "", found[1]).split(",")
    parts = (re.findall(r"\w+", name) for each in untyped for name in each.split()[-1:])
    return list(filter(None, parts))


def _is_short(lines: Sequence[str], head: int) -> bool:
    following = [line for line in lines[head : head + 30] if line.strip(" \t{})];:")]
    indent = _indent(lines[head - 1])
    return any(_indent(line) <= indent for line in (*following, "")[: _MAX_LINES_OF_A_SHORT_FUNCTION + 1])


def headed_lines(lines: Sequence[str], numbers: range) -> Iterator[list[int]]:
    """For each of these lines that has code: the lines above that it is indented under, outermost first, and itself."""
    heads: list[int] = []
    limit = max((_indent(lines[number - 1]) for number in numbers), default=0) + 1
    for number in range(numbers.start - 1, 0, -1):
        line = lines[number - 1]
        if limit == 0:
            break
        if _starts_a_statement(line) and _indent(line) < limit:
            heads.insert(0, number)
            limit = _indent(line)
    for number in numbers:
        line = lines[number - 1]
        if line.strip():
            is_start = _starts_a_statement(line)
            heads = [head for head in heads if _indent(lines[head - 1]) < _indent(line) + (not is_start)]
            yield [*heads, number]
            heads += [number] if is_start else []


def _starts_a_statement(line: str) -> bool:
    return line.lstrip()[:1] not in ("", ")", "]", "}", "{")


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())


def dropped_names(files: Iterable[FileChange]) -> set[str]:
    """The names that these files call, or mention, less often than they did."""
    counts = Counter[str]()
    for file in files:
        old = code_text(file.base_path or file.path, file.old_text).bare_lines
        if not is_in_production(file.path):
            counts.update(_mentions(old))
            continue
        new = code_text(file.path, file.new_text).bare_lines
        counts.update(_mentions(old[line - 1] for line, _ in (*file.removed(), *file.toggled_lines)))
        counts.subtract(_mentions(new[line - 1] for line, _ in file.added()))
    return {mention.removesuffix("(") for mention, count in counts.items() if count > 0}


def _mentions(lines: Iterable[str]) -> list[str]:
    return _MAY_NAME_A_DEFINITION.findall("\n".join(lines))
