"""Extracting the comments that a file's authors left for each other, as opposed to documentation for callers."""

import re
from functools import cache
from typing import NamedTuple

from review_loop.core.languages.table import comments_and_strings, takes_doc_comment
from review_loop.lessons.editing.workspace import one_line
from review_loop.lessons.suggestions.code import CodeFile

_OPENERS = (b"#", b"//", b"/*", b"--", b"%", b";")
_DOCUMENTATION = ("/**", "/*!", "///", "//!", "#:", "#'", "#!", "-- |", "---")
_COMMENT_SYNTAX = re.compile(r'(?m)^\s*(?:/\*+|//+|[#%;*]+(?!/)|--+)|\*+/\s*$|"""')
_PRIVATE_FUNCTION = re.compile(rb"\bdef _[a-z]\w*\([^()]*\)[^\n:]*:\s+r?\Z")  # No caller outside reads its docstring.

_REASON = re.compile(
    r"(?i)\b(?:because|since|otherwise|or else|in order|due to|to (?:avoid|prevent|ensure)|in which case|would|as this"
    r"|which (?:breaks|causes|is|means)|causes?)\b"
)
_EXPLAINS_ITSELF = 45  # Words. A longer comment has mostly given its reason.


class CodeComment(NamedTuple):
    start: int
    end: int
    text: str  # On one line, and without `#`, `//` and the like.
    is_trailing: bool


def gives_reason(comment: str) -> bool:
    return bool(_REASON.search(comment)) or len(comment.split()) > _EXPLAINS_ITSELF


@cache
def comments_of(file: CodeFile) -> list[CodeComment]:
    comments = []
    for comment in _raw_comments(file):
        start, end = comment.start, comment.end
        below = file.text[end] if end < len(file.text) and not comment.is_trailing else ""
        is_header = (not below.strip() or end - start > 5) and not any(map(file.is_code, range(1, start + 1)))
        if not (is_header or comment.text.startswith(_DOCUMENTATION) or takes_doc_comment(file.path, below)):
            comments.append(comment._replace(text=one_line(_COMMENT_SYNTAX.sub("", comment.text))))
    return comments


def _raw_comments(file: CodeFile) -> list[CodeComment]:
    """Comments with their syntax still on. Line comments on consecutive lines are joined into one."""
    runs: list[list[CodeComment]] = []
    data, line, counted = file.data, 1, 0
    for match in comments_and_strings(file.path).finditer(data):
        raw, at = match[0], match.start()
        is_private_docstring = raw.startswith(b'"""') and _PRIVATE_FUNCTION.search(data, max(0, at - 400), at)
        if not is_private_docstring and not raw.startswith(_OPENERS):
            continue
        line, counted = line + data.count(b"\n", counted, at), at
        end, code_before = min(line + raw.count(b"\n"), len(file.lines)), data[data.rfind(b"\n", 0, at) + 1 : at]
        new = CodeComment(line, end, raw.decode(errors="replace"), is_trailing=bool(code_before.strip()))
        is_adjacent = runs and runs[-1][-1].end == line - 1
        if is_adjacent and not any(each.is_trailing or each.text.startswith("/*") for each in (runs[-1][-1], new)):
            runs[-1].append(new)
        else:
            runs.append([new])
    return [run[0]._replace(end=run[-1].end, text="\n".join(each.text for each in run)) for run in runs]
