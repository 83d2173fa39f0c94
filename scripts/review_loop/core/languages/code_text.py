"""Code without its comments, and whether two pieces of code differ in more than layout. It needs no parser."""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from review_loop.core.change.change import FileChange, FileForm, FileStatus
from review_loop.core.languages.fp1.lexicon import lexicon_of
from review_loop.core.languages.fp1.tokens import SourceFile, skeleton_of
from review_loop.core.languages.table import comments_and_strings, indentation_matters, is_unparsed_source
from review_loop.core.regexes import lazy_regex

_STRING_START = lazy_regex(r"""r?#*["'`]|/(?![/*])""")
_NOT_A_COMMENT = lazy_regex(r"#[{\[]|(?<=\w:)//")  # An interpolation in a here-document, an attribute, a URL in markup.
_DIRECTIVE = lazy_regex(
    r"(?i)#!|//go:|///\s*<reference|\W*(?:\+build|@ts-|@flow|@jsx|-\*-|(?:en)?coding[:=]|frozen_string_literal|type:"
    r"|no(?:qa|sec|lint|sonar|semgrep)\b|pragma\b|(?:pylint|pyright|mypy|ruff|rubocop|phpcs):|shellcheck |eslint-"
    r"|biome-ignore|istanbul |@phpstan-|\+goose|migrate:)"
)
_INTERPOLATION = lazy_regex(r"[$#]\{([^{}]*)\}|(\$\w+)")
_FORMAT_FIELD = lazy_regex(r"\{([^{}]*)\}")
_FORMAT_PREFIX = lazy_regex(r"(?i)(?:\bf|\bfr|\brf|\$@?|!\()$")
_MAX_LEXED_CHARACTERS = 1_000_000
_MAX_COLUMNS, _MAX_SLASHES = 5000, 200


class _Literal(NamedTuple):
    begin: int
    stop: int
    is_comment: bool  # Or a docstring. Otherwise it is a string.


class CodeText:
    """Whatever is left out becomes spaces, so every offset and line number stays the same."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text

    @cached_property
    def code(self) -> str:
        """The text without comments and docstrings."""
        return self._blanked([each for each in self._literals if each.is_comment])

    @cached_property
    def bare(self) -> str:
        """The code without the text of its strings. Their quotes and interpolated code stay."""
        return self._blanked(self._literals)

    @cached_property
    def lines(self) -> list[str]:
        return self.code.split("\n")

    @cached_property
    def bare_lines(self) -> list[str]:
        return self.bare.split("\n")

    def between(self, start: int, end: int) -> str:
        """The code of these lines, counted from 1."""
        return "\n".join(self.lines[start - 1 : end])

    def has_same_lines(self, other: "CodeText") -> bool:
        """Whether they differ only in comments and blank lines. It is much quicker than `is_same_code`."""
        ours, theirs = (list(filter(None, map(str.rstrip, each.lines))) for each in (self, other))
        return ours == theirs and self._strings == other._strings

    @property
    def _strings(self) -> list[str]:
        return [self.text[each.begin : each.stop] for each in self._literals if not each.is_comment]

    @property
    def directives(self) -> list[str]:
        """The comments that speak to a compiler or a checker, such as `# noqa`."""
        comments = (self.text[each.begin : each.stop] for each in self._literals if each.is_comment)
        return [" ".join(text.split()) for text in comments if text[0] not in "'\"" and _DIRECTIVE.match(text)]

    @cached_property
    def _literals(self) -> list[_Literal]:
        text, found = self.text, list[_Literal]()
        scanned = "\n".join(" " * len(line) if _is_too_dense(line) else line for line in text.split("\n"))
        last_code, stop = ":", 0  # The last character before the match that is neither space nor comment.
        for match in re.finditer(comments_and_strings(self.path).pattern.decode(), scanned, re.DOTALL):
            last_code = text[stop : match.start()].rstrip().removesuffix("r").rstrip()[-1:] or last_code
            begin, stop = match.span()
            if not _STRING_START.match(match[0]):
                if not _NOT_A_COMMENT.match(text, begin):
                    found.append(_Literal(begin, stop, is_comment=True))
            elif (
                match[0].startswith(('"""', "'''")) and last_code not in "([{,=+%\\\"'" and self._is_alone(begin, stop)
            ):
                found.append(_Literal(begin - (text[begin - 1 : begin] == "r"), stop, is_comment=True))
            else:
                found.append(_Literal(begin, stop, is_comment=False))
                last_code = '"'
        return found

    def _is_alone(self, begin: int, stop: int) -> bool:
        """Whether a string has its lines to itself, in a language where it is then a docstring."""
        before = self.text[self.text.rfind("\n", 0, begin) + 1 : begin].strip()
        after = self.text[stop : stop + 200].partition("\n")[0].strip()
        return before in ("", "r") and after[:1] in ("", "#") and lexicon_of(self.path).blocks == "statements"

    def _blanked(self, literals: list[_Literal]) -> str:
        parts, position = [], 0
        for begin, stop, is_comment in literals:
            parts.append(self.text[position:begin])
            parts.append(_spaces(self.text[begin:stop]) if is_comment else self._emptied(begin, stop))
            position = stop
        return "".join([*parts, self.text[position:]])

    def _emptied(self, begin: int, stop: int) -> str:
        string = self.text[begin:stop]
        emptied = f'"{_spaces(string[1:-1])}' + ("\n" if string.endswith("\n") else '"')
        if "{" in string or "$" in string:
            is_format = _FORMAT_PREFIX.search(self.text[max(begin - 3, 0) : begin])
            for found in (_FORMAT_FIELD if is_format else _INTERPOLATION).finditer(string):
                start, end = found.span(found.lastindex or 0)
                emptied = emptied[:start] + string[start:end] + emptied[end:]
        return emptied


def _is_too_dense(line: str) -> bool:
    """Each literal that is never closed is scanned to the end of its line, so such a line could take minutes."""
    return len(line) > _MAX_COLUMNS and line.count("\\") + line.count("/") > _MAX_SLASHES


def _spaces(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n")) if "\n" in text else " " * len(text)


@lru_cache(maxsize=64)
def code_text(path: str, text: str) -> CodeText:
    return CodeText(path, text)


def edits_logic(file: FileChange) -> bool:
    """False only if the file's edits are certainly all to comments, docstrings and layout."""
    if file.form is not FileForm.TEXT or file.status is not FileStatus.MODIFIED or file.old_mode != file.new_mode:
        return True
    old, new = code_text(file.path, file.old_text), code_text(file.path, file.new_text)
    is_same = old.has_same_lines(new) or is_same_code(file.path, old.code, new.code)
    return not is_same or old.directives != new.directives


def is_same_code(path: str, first: str, second: str) -> bool:
    """Whether two pieces of such a file, without comments, differ only in layout."""
    if first == second:
        return True
    if skeleton_of(first.encode(errors="replace")) != skeleton_of(second.encode(errors="replace")):
        return False
    if any(len(code) > _MAX_LEXED_CHARACTERS or any(map(_is_too_dense, code.split("\n"))) for code in (first, second)):
        return False
    return _tokens(path, first) == _tokens(path, second)


def _tokens(path: str, code: str) -> list[bytes]:
    if is_unparsed_source(path) and not lexicon_of(path).is_code and not indentation_matters(path):
        code = re.sub(r"(?m)^[ \t]+", "", code)  # The lexer takes indentation for meaning in a language it lacks.
    source = SourceFile(path, code.encode(errors="replace"))
    return [token.text for token in source.tokens_around(1, len(source.lines))]
