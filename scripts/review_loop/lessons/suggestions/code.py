"""Which function a line is in, in any language. Parsing every file of a large project would take too long.

The team's own code on the protected branch, and where in it some old lines stand now.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from posixpath import basename

from review_loop.core.languages.fp1.tokens import SourceFile, skeleton_of
from review_loop.core.languages.roles import Role, has_generated_header, has_generated_name, is_source, role_of_path
from review_loop.core.policy.policy import Policy
from review_loop.core.text import split_lines
from review_loop.lessons.suggestions.candidate import CodePlace
from review_loop.router.history.line_hashes import significant_lines

_OPENER = re.compile(r"([ \t]*+)(?!\w+:\s*$)[\w$@<]")  # A label may stand in the margin.
_TYPE = re.compile(r"(?:[\w()@]+\s+){0,5}?(?:class|interface|enum|trait|object|impl|module|record)(?:<.*?>)?\s+(\w+)")
_FUNCTION = re.compile(
    r"func \((?:\w+ )?\*?(\w+)[^)]*\) (\w+)"
    r"|(?:[\w()]+\s+){0,4}?(?:defp?|fn|fun|func|function\*?|sub)\s+(?:self\.)?(\w+)"
    r"|(?:\w+\s+){0,2}([\w$.]+(?:\[\w+\])?)\s*[=:](?:\s*[\w$.]+\s*=)?\s*(?:async\s+)?(?:function\b|(?:\([^)]*\)|\w+)[^=(]*=>)"
    r"|[\w$.]+\(.*\bfunction (\w+)"
    r"|(?!(?:if|else|elif|for|while|switch|match|case|catch|try|return|new|throw|raise|with|assert|yield|await|do)\b)"
    r"(?:(?:[\w<>\[\],.?:*&@]++\s++){1,9}[*&]*(?:\w+::)*(\w+)\s*\(|(?!synchronized|function)(\w+)\([^()]*\)[^()=]*\{)"
)
_PLUMBING = re.compile(r"\b(?:prototype|module|exports)\.")
_WIDEST_DEFINITION = 200  # Characters of a line that are read.


def does_something(line: str) -> bool:
    """It is not blank, a comment, an import or only brackets."""
    return bool(significant_lines([line.encode(errors="replace")]))


def function_names(lines: Sequence[str], enclosed: Container[int]) -> list[str]:
    """For each line, the outermost function around it, such as `Cart.total`, going by indentation.

    `enclosed` has the numbers of those that start inside a string or a comment.
    """
    names, types = [], list[tuple[int, str]]()
    function, margin = "", 0
    for number, line in enumerate(lines, 1):
        opener = None if number in enclosed else _OPENER.match(line)
        if opener and not (function and len(opener[1]) > margin):
            function, margin = "", len(opener[1])
            types = [each for each in types if each[0] < margin]
            if kind := _TYPE.match(line, margin, margin + _WIDEST_DEFINITION):
                types.append((margin, kind[1]))
            elif does_something(line) and (found := _FUNCTION.match(line, margin, margin + _WIDEST_DEFINITION)):
                function = _PLUMBING.sub("", ".".join(filter(None, (types[-1][1] if types else "", *found.groups()))))
        names.append(function)
    return names


LARGEST_FILE = 1_000_000
_NOT_THE_PRODUCT = re.compile(
    r"(?i)(?:^|/)(?:\.[^/]+|_?vendor(?:ed)?|third[-_]?party|node_modules|dist|generated|(?:test_?)?fixtures|testing"
    r"|test[-_]?(?:utils?|support|common)|[\w-]*[-_]tests?|[\w-]*benchmarks?|(?<!com/)(?<!org/)examples?"
    r"|samples|specs?|docs|(?:[\w-]*-)?website)/|(?:^|/)(?:setup|noxfile)\.py$|\.d\.[cm]?ts$"
    r"|\.conf(?:ig)?\.[cm]?[jt]s$"
)
_SERVES_TESTS = re.compile(rb'\n(?:(?:from|import) [\w.]*\b(?:testing|pytest|unittest|junit)\b|\t"testing"\n)')
_WIDEST = 500  # Bytes of a line. A longer one is data.
_TELLING = 10  # A line with a shorter skeleton could be anywhere.
_WORD = re.compile(r"\w+|[!=<>]=+|[^\w\s(),;:.'\"{}]")
_REMARK = re.compile(rb"""\s(?:#|//) [^'"]*$|^\s*r?\"{3}.*""")  # After code, or the start of a docstring.
_PROSE = re.compile(
    rb"\s*(?:\.\. |:\w+(?: \w+)?: |(?!(?:if|elif|while|for|return|and|or)\b)(?:[\w`:.,'-]+ ){5}[^=({]*$)"
)
_STYLE = frozenset({"var", "let", "const", "final", "self", "this"})
_UNMISTAKABLE = 36  # Bytes of skeleton, by which lines are known in another file.
_FEW, _CLOSE = 3, 4  # Lines.


def is_product(path: str) -> bool:
    """By its name alone, so that it serves for files that are gone."""
    is_code = is_source(path) and role_of_path(path) is Role.CODE
    return is_code and not _NOT_THE_PRODUCT.search(path) and not has_generated_name(path)


def rows_of(lines: Iterable[bytes]) -> dict[bytes, str]:
    """Those that could be known again, each under its skeleton, which is free of layout."""
    code = (_REMARK.sub(b"", line).strip() for line in lines if _is_short_code(line))
    return {row: line.decode(errors="replace") for line in code if len(row := skeleton_of(line)) >= _TELLING}


def _is_short_code(line: bytes) -> bool:
    return len(line) < _WIDEST and bool(significant_lines([line])) and not _PROSE.match(line)


def words_of(line: str) -> frozenset[str]:
    """Its names and operators, without what a change of style would alter."""
    return frozenset(_WORD.findall(line)) - _STYLE


class CodeFile(SourceFile):
    @cached_property
    def text(self) -> list[str]:
        return split_lines(self.data.decode(errors="replace"))

    @cached_property
    def _functions(self) -> list[str]:
        return function_names(self.text, self.enclosed)

    def code_at(self, line: int) -> str:
        return _REMARK.sub(b"", self.lines[line - 1]).strip().decode(errors="replace")

    def function_at(self, line: int) -> str:
        return self._functions[line - 1] if 0 < line <= len(self._functions) else ""

    def code_of(self, function: str) -> list[str]:
        lines = (line for line, name in enumerate(self._functions, 1) if name == function)
        return [self.code_at(line) for line in lines if self.is_code(line)]

    def is_code(self, line: int) -> bool:
        return line not in self.enclosed and does_something(self.text[line - 1])

    def lines_with(self, rows: Iterable[bytes]) -> dict[int, bytes]:
        """Where each starts a line of code, if it does so once or twice."""
        found: dict[int, bytes] = {}
        for row in rows:
            if self.skeleton.count(row) in (1, 2):
                starts = {self.skeleton.find(row), self.skeleton.rfind(row)}
                lines = [line for at in starts if self.offsets[(line := self.line_at(at)) - 1] == at]
            else:  # It may be a part of many lines, and the whole of few.
                lines = [line for line, each in enumerate(self.rows, 1) if each == row] if row in self.skeleton else []
            if len(lines) <= 2:
                found |= dict.fromkeys(filter(self.is_code, lines), row)
        return dict(sorted(found.items()))

    def lines_like(self, words: frozenset[str]) -> Iterator[tuple[int, frozenset[str]]]:
        """The lines of code that have one of the two rarest of these words, each with its own."""
        rarest = sorted(filter(None, map(self._lines_by_word.get, words)), key=lambda lines: (len(lines), lines))[:2]
        return ((line, words_of(self.code_at(line))) for line in set().union(*rarest) if self.is_code(line))

    @cached_property
    def _lines_by_word(self) -> dict[str, list[int]]:
        lines = defaultdict(list)
        for number, line in enumerate(self.text, 1):
            for word in words_of(line) if number not in self.enclosed else ():
                lines[word].append(number)
        return lines

    def place_of(self, line: int, others: Iterable[int] = ()) -> CodePlace:
        """This line, with those of the others that are close. Any edit of a lesson's evidence makes it stale."""
        function = self.function_at(line)
        near = [line, *(each for each in others if abs(each - line) <= _CLOSE and self.function_at(each) == function)]
        return CodePlace(self.path, min(near), max(*near, self.end_of_few(line)))

    def end_of_few(self, first: int) -> int:
        """The last of a few lines of code that follow each other in one block."""
        last = min(first + _FEW - 1, len(self.text))
        margin = _depth(self.text[first - 1])
        breaks = (x for x in range(first + 1, last + 1) if not self.is_code(x) or _depth(self.text[x - 1]) < margin)
        return next(breaks, last + 1) - 1


class ProductCode:
    def __init__(self, policy: Policy) -> None:
        tree, is_generated = policy.tree, policy.attributes.is_generated
        paths = [path for path, entry in tree.entries.items() if entry.is_file and is_product(path)]
        paths = [path for path in paths if not is_generated(path)]
        self.files: dict[str, CodeFile] = {}
        self.unread: list[str] = []
        self._named: dict[str, list[CodeFile]] = defaultdict(list)
        for path, data in zip(paths, tree.read_many(paths, LARGEST_FILE), strict=True):
            if data is None:
                self.unread.append(path)
            elif b"\0" not in data and not _is_generated(data) and not _SERVES_TESTS.search(data, 0, 4000):
                self.files[path] = CodeFile(path, data)
                self._named[basename(path)].append(self.files[path])

    def heir(self, path: str, rows: Sequence[bytes]) -> CodeFile | None:
        """The file that now has the most of these lines, which were once in `path`. Failing that, the same file."""
        namesakes = self._named.get(basename(path), [])
        near = [*filter(None, [self.files.get(path)]), *(namesakes if len(namesakes) <= _FEW else ())]
        best, half = max(near, key=lambda file: _held(file, rows), default=None), sum(map(len, rows)) / 2
        if best and _held(best, rows) >= half:
            return best
        far = [file for row in sorted(rows, key=len)[-2:] for file in self._holders.get(row, ())]
        other = max(far, key=lambda file: _held(file, rows), default=None)
        return other if other and _held(other, rows) >= max(half, _UNMISTAKABLE) else best

    @cached_property
    def _holders(self) -> dict[bytes, list[CodeFile]]:
        holders = defaultdict(list)
        for file in self.files.values():
            for row in set(file.rows):
                if len(row) >= _TELLING:
                    holders[row].append(file)
        return holders


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _held(file: CodeFile, rows: Sequence[bytes]) -> int:
    return sum(len(row) for row in rows if row in file.skeleton)


def _is_generated(data: bytes) -> bool:
    """A licence may stand above the mark, and a bundle has none."""
    head = data[:4000].decode("utf-8-sig", "replace").split("\n")
    return has_generated_header(head[:30]) or any(len(line) > 1000 for line in head)
