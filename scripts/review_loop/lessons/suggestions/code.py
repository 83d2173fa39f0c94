"""Reading the product's source files on the protected branch, and finding an old commit's lines in them.

Lines are compared as *rows*: a row is a line without anything that a formatter may add or remove, and a file's
*skeleton* is its rows joined. So old lines are found across renames, moves and reformatting, without git blame.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from posixpath import basename

from review_loop.core.languages.fp1.tokens import SourceFile, skeleton_of
from review_loop.core.languages.functions import FunctionIndex
from review_loop.core.languages.roles import has_generated_header, imports_test_tools, is_product_code
from review_loop.core.policy.policy import Policy
from review_loop.core.text import split_lines
from review_loop.lessons.suggestions.candidate import CodePlace
from review_loop.router.history.line_hashes import significant_lines

MAX_CODE_BYTES = 1_000_000
_MAX_LINE_BYTES = 500  # A longer line is data.
_MIN_ROW_BYTES = 10  # A shorter row could match anywhere.
_WORD = re.compile(r"\w+|[!=<>]=+|[^\w\s(),;:.'\"{}]")
_TRAILING_COMMENT = re.compile(rb"""\s(?:#|//) [^'"]*$|^\s*r?\"{3}.*""")  # Or the start of a docstring.
_PROSE = re.compile(
    rb"\s*(?:\.\. |:\w+(?: \w+)?: |(?!(?:if|elif|while|for|return|and|or)\b)(?:[\w`:.,'-]+ ){5}[^=({]*$)"
)
_STYLE_WORDS = frozenset({"var", "let", "const", "final", "self", "this"})
_MIN_MOVED_BYTES = 36  # This much must match before lines count as moved to another file.
_MAX_RUN_LINES, _MAX_GAP_LINES = 3, 4
_MAX_SAME_NAME_FILES = 3


def rows_of(lines: Iterable[bytes]) -> dict[bytes, str]:
    """Map row to line, for those lines of code that are distinct enough to be found again."""
    kept = (raw for raw in lines if len(raw) < _MAX_LINE_BYTES and significant_lines([raw]) and not _PROSE.match(raw))
    code = (_TRAILING_COMMENT.sub(b"", line).strip() for line in kept)
    return {row: line.decode(errors="replace") for line in code if len(row := skeleton_of(line)) >= _MIN_ROW_BYTES}


def words_of(line: str) -> frozenset[str]:
    """The line's names and operators, without those that a change of style would alter."""
    return frozenset(_WORD.findall(line)) - _STYLE_WORDS


class CodeFile(SourceFile):
    @cached_property
    def text(self) -> list[str]:
        return split_lines(self.data.decode(errors="replace"))

    @cached_property
    def _functions(self) -> FunctionIndex:
        return FunctionIndex(self.text, self.enclosed)

    def code_at(self, line: int) -> str:
        return _TRAILING_COMMENT.sub(b"", self.lines[line - 1]).strip().decode(errors="replace")

    def function_at(self, line: int) -> str:
        return span.name if (span := self._functions.at(line)) else ""

    def code_of(self, function: str) -> list[str]:
        lines = (line for span in self._functions.spans if span.name == function for line in span.lines)
        return [self.code_at(line) for line in lines if self.is_code(line)]

    def is_code(self, line: int) -> bool:
        """False for a blank line, a comment, an import, lone brackets and the inside of a string."""
        return line not in self.enclosed and bool(significant_lines([self.text[line - 1].encode(errors="replace")]))

    def lines_with(self, rows: Iterable[bytes]) -> dict[int, bytes]:
        """Map line number to row, for each row that starts one or two lines of code in this file."""
        found: dict[int, bytes] = {}
        for row in rows:
            if self.skeleton.count(row) in (1, 2):
                starts = {self.skeleton.find(row), self.skeleton.rfind(row)}
                lines = [line for at in starts if self.offsets[(line := self.line_at(at)) - 1] == at]
            else:  # The row may occur inside many lines, yet equal only one or two.
                lines = [line for line, each in enumerate(self.rows, 1) if each == row] if row in self.skeleton else []
            if len(lines) <= 2:
                found |= dict.fromkeys(filter(self.is_code, lines), row)
        return dict(sorted(found.items()))

    def lines_like(self, words: frozenset[str]) -> Iterator[tuple[int, frozenset[str]]]:
        """Yield the number and words of each line of code that has one of the two rarest of these words."""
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
        """This line and the nearby `others`. The place is kept short, since any edit in it makes a lesson stale."""
        function = self.function_at(line)
        near = [line, *(at for at in others if abs(at - line) <= _MAX_GAP_LINES and self.function_at(at) == function)]
        return CodePlace(self.path, min(near), max(*near, self.end_of_short_run(line)))

    def end_of_short_run(self, first: int) -> int:
        last = min(first + _MAX_RUN_LINES - 1, len(self.text))
        margin = _indent(self.text[first - 1])
        for line in range(first, last):
            if not self.is_code(line + 1) or _indent(self.text[line]) < margin:
                return line
        return last


class ProductCode:
    def __init__(self, policy: Policy) -> None:
        tree, is_generated = policy.tree, policy.attributes.is_generated
        paths = [path for path, entry in tree.entries.items() if entry.is_file and is_product_code(path)]
        paths = [path for path in paths if not is_generated(path)]
        self.files: dict[str, CodeFile] = {}
        self.unread: list[str] = []
        self._by_name: dict[str, list[CodeFile]] = defaultdict(list)
        for path, data in zip(paths, tree.read_many(paths, MAX_CODE_BYTES), strict=True):
            if data is None:
                self.unread.append(path)
            elif b"\0" not in data and not _is_generated(data) and not imports_test_tools(data):
                self.files[path] = CodeFile(path, data)
                self._by_name[basename(path)].append(self.files[path])

    def file_now_holding(self, path: str, rows: Sequence[bytes]) -> CodeFile | None:
        """The file that now has most of these rows, which were once in `path`. Failing that, one of the same name."""
        same_name = self._by_name.get(basename(path), [])
        near = [*filter(None, [self.files.get(path)]), *(same_name if len(same_name) <= _MAX_SAME_NAME_FILES else ())]
        best, half = max(near, key=lambda file: _bytes_found(file, rows), default=None), sum(map(len, rows)) / 2
        if best and _bytes_found(best, rows) >= half:
            return best
        far = [file for row in sorted(rows, key=len)[-2:] for file in self._files_by_row.get(row, ())]
        other = max(far, key=lambda file: _bytes_found(file, rows), default=None)
        return other if other and _bytes_found(other, rows) >= max(half, _MIN_MOVED_BYTES) else best

    @cached_property
    def _files_by_row(self) -> dict[bytes, list[CodeFile]]:
        files_by_row = defaultdict(list)
        for file in self.files.values():
            for row in set(file.rows):
                if len(row) >= _MIN_ROW_BYTES:
                    files_by_row[row].append(file)
        return files_by_row


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _bytes_found(file: CodeFile, rows: Sequence[bytes]) -> int:
    return sum(len(row) for row in rows if row in file.skeleton)


def _is_generated(data: bytes) -> bool:
    """Look past a licence for a generator's notice, and treat a very long line as a minified bundle."""
    head = data[:4000].decode("utf-8-sig", "replace").split("\n")
    return has_generated_header(head[:30]) or any(len(line) > 1000 for line in head)
