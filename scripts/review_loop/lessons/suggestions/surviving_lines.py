"""Finding what is left of an old commit in today's code, and the one line of it that matters most.

Old lines are found by their skeletons, so a fix follows renames and moves with no blame, and drops out once its code
is gone.
"""

import re
from collections.abc import Iterator
from posixpath import basename
from typing import NamedTuple

from review_loop.core.findings.matching import jaccard, topic_words
from review_loop.core.git.log import LogEntry
from review_loop.core.git.messages import message_text, summary_of
from review_loop.core.languages.functions import FunctionIndex
from review_loop.lessons.suggestions.candidate import CodePlace, topic_of
from review_loop.lessons.suggestions.code import CodeFile, ProductCode, rows_of, words_of
from review_loop.lessons.suggestions.from_comments import comments_of, gives_reason
from review_loop.lessons.suggestions.history import BranchHistory, CommitEdits, EditedFile

_SMALL_COMMIT_LINES = 10  # In a larger commit, no single line stands out.
_LINES_ABOVE_REMOVAL, _MAX_FUNCTION_LINES = 6, 400
_MIN_UNIQUE_BYTES = 60  # Fewer matching bytes could be chance, so the lines' place is checked too.
_MIN_SHARE_LEFT = 0.3  # Of what a commit added to a file. With less, the code was rewritten or matches by chance.
_MIN_WORD_OVERLAP = 0.6
_DECLARATION = re.compile(
    r"@|(?:(?:async|static|export|pub|final) )*(?:def|class|func|fn|function|public|private|protected) "
    r"|.*\b(?:require|cast)\(|.*= *(?:async )?function\b|.*\) -> |\*?\w+: (?:[A-Z_]|[a-z]+\.[A-Z]|str|int|bool)"
)
_PLAIN_ASSIGNMENT = re.compile(r"(?:(?:var|let|const|,) )?[\w.]+ :?= (?!(?i:true|false)|\d)[\w.]+;?|return [\w.]+;?")
# A bare number or flag, or a regular expression. A comparison with 0 or 1 is plain.
_CRYPTIC = re.compile(r"(?i)\b(?:true|false|[2-9]|\d\d+|(?<=[,-] )[01])\b|(?:\\[^n'\"]|\[\^|\(\?)\S*")
_ERROR_OR_LOG = re.compile(
    r"(?i)\b(?:raise|throw|assert\w*|panic|warn\w*|deprecat\w*|log(?:ger)?\.\w+|debug)\b|^f?[\"']"
)
_WordsByLine = dict[str, frozenset[str]]


class SurvivingLines(NamedTuple):
    file: CodeFile
    place: CodePlace
    line: int  # The line that matters most.
    old_line: str  # The text that `line` replaced, if any.
    edit: EditedFile
    focus: float  # Confidence in `line`: about 1 if the commit was small, survives whole, and was plainly about it.
    is_removal: bool = False  # The commit deleted `old_line` from below `line`, and added nothing.
    is_explained: bool = False
    all_places: tuple[CodePlace, ...] = ()  # Wherever the commit's lines are left, the likeliest to matter first.

    @property
    def weight(self) -> float:
        return float(self.focus**0.35) * (0.8 if self.is_explained else 1)

    @property
    def where(self) -> str:
        return self.file.function_at(self.line) or basename(self.file.path)

    @property
    def code(self) -> str:
        return self.file.code_at(self.line)


def surviving_lines_of(
    history: BranchHistory, code: ProductCode, entry: LogEntry, edits: CommitEdits, *, is_revert: bool = False
) -> SurvivingLines | None:
    size = sum(max(len(edit.added), len(edit.removed)) for edit in edits.files)
    words = topic_words(message_text(entry.message)[:600], edits.changelog)
    found = [each for edit in edits.files for each in _surviving_in_file(history, code, edit, words, is_revert)]
    if is_revert and size <= 2 * _SMALL_COMMIT_LINES and not edits.added:
        found = [each for edit in edits.files if (each := _line_above_removal(history, code, edit))]
    if not found:
        return None
    best = max(found, key=lambda each: each.focus)
    # The larger the commit, and the more files it edits, the less sure it is which line had the fault.
    focus = min(1, _SMALL_COMMIT_LINES / size) ** 0.4 * 0.9 ** (len(edits.files) - 1)
    is_explained = _is_explained(best, topic_of(summary_of(entry.message)))
    places = tuple(each.place for each in sorted(found, key=lambda each: -each.focus))
    return best._replace(focus=best.focus * focus, is_explained=is_explained, all_places=places)


def _is_explained(found: SurvivingLines, topic: frozenset[str]) -> bool:
    """Whether a comment there gives a reason, or the function's docstring says what the commit's subject does."""
    file, function = found.file, found.file.function_at(found.line)
    above = (line for line in range(1, found.line) if line in file.enclosed and file.function_at(line) == function)
    documented = topic & topic_words(*(file.text[line - 1] for line in above)) if function else ()
    comments = (each for each in comments_of(file) if found.place.start - 2 <= each.end <= found.place.end)
    return len(documented) >= max(3, 0.6 * len(topic)) or any(gives_reason(each.text) for each in comments)


def _line_above_removal(history: BranchHistory, code: ProductCode, edit: EditedFile) -> SurvivingLines | None:
    """For an edit that only removed lines: the line above them, unless similar code is back in that function."""
    old = CodeFile(edit.patch.path, history.read_blob(edit.patch.blobs[0]))
    first = min(old.lines_with(edit.removed), default=0)
    above = list(rows_of(old.lines[max(0, first - 1 - _LINES_ABOVE_REMOVAL) : first - 1]))[-1:] if first else []
    file, function = code.file_now_holding(edit.patch.path, above), old.function_at(first)
    if not file or not function:
        return None
    rest = (line for line in old.code_of(function) if line not in edit.removed.values())
    distinctive = topic_words(*edit.removed.values()) - topic_words(*rest)
    is_back = 4 * len(distinctive & topic_words(*file.code_of(function))) >= len(distinctive)
    for line in file.lines_with(above):
        if file.function_at(line) == function and not is_back:
            return SurvivingLines(file, file.place_of(line), line, old.code_at(first), edit, 0.9, is_removal=True)
    return None


def _surviving_in_file(
    history: BranchHistory, code: ProductCode, edit: EditedFile, message_words: frozenset[str], is_revert: bool
) -> Iterator[SurvivingLines]:
    file = code.file_now_holding(edit.patch.path, list(edit.added)) if edit.added else None
    if file is None:
        return
    old = {line: words_of(line) for line in edit.removed.values()}
    lines, share_left = _find_added_lines(history, file, edit, old, is_revert)
    for line, row in sorted(lines.items()):
        place, new = file.place_of(line, lines), edit.added[row]
        old_line = _most_similar(words_of(new), old)
        is_tiny = len(edit.added) <= _SMALL_COMMIT_LINES / 2
        focus = _line_relevance(new, old_line, message_words, is_tiny=is_tiny) * share_left**0.5
        if any(_ERROR_OR_LOG.search(each.strip()) for each in file.text[line - 1 : line + 1]):
            focus *= 0.5  # An error or log message explains itself.
        is_under_comment = line > 1 and not file.is_code(line - 1) and topic_words(file.text[line - 2])
        if is_under_comment and file.lines[line - 2] in edit.patch.added:
            focus *= 1.15  # Its author marked it with a comment.
        if not file.function_at(line):
            focus *= 0.8
        # To break ties, prefer the line that has most of the commit's other lines around it.
        share_nearby = sum(place.start <= each <= place.end for each in lines) / len(lines)
        yield SurvivingLines(file, place, line, old_line, edit, focus * (0.8 + 0.2 * share_nearby))


def _find_added_lines(
    history: BranchHistory, file: CodeFile, edit: EditedFile, old: _WordsByLine, is_revert: bool
) -> tuple[dict[int, bytes], float]:
    """Return today's numbers of the lines that the edit added, and the share of them that survive."""
    # Skip lines that the edit removed: if it shortened a line and was reverted, the long line contains the short one.
    lines = {line: row for line, row in file.lines_with(edit.added).items() if file.rows[line - 1] not in edit.removed}
    gone = {row for row in edit.added if row not in file.skeleton}
    if len(edit.added) <= _SMALL_COMMIT_LINES:
        lines |= {line: row for row in sorted(gone) if (line := _edited_version(file, edit.added[row], old, is_revert))}
    if lines and sum(len(row) for row in set(lines.values()) - gone) < _MIN_UNIQUE_BYTES:
        then = history.read_blob(edit.patch.blobs[1])
        lines = {line: row for line, row in lines.items() if _is_in_same_place(file, line, edit, row, then)}
        gone = set(edit.added)
    share_left = 1 - sum(map(len, gone.difference(lines.values()))) / sum(map(len, edit.added))
    return lines if share_left >= _MIN_SHARE_LEFT else {}, share_left


def _line_relevance(line: str, old_line: str, message_words: frozenset[str], *, is_tiny: bool) -> float:
    """Higher if what is new in the line is cryptic, or is what the commit message mentions."""
    if _DECLARATION.match(line) or _PLAIN_ASSIGNMENT.fullmatch(line):
        return 0.3
    if set(_CRYPTIC.findall(line)) - set(_CRYPTIC.findall(old_line)):
        return 1.25
    mentioned = len(message_words & topic_words(*words_of(line) ^ words_of(old_line)))
    if mentioned:
        return 1.15 if mentioned > 1 else 1
    return 0.75 if is_tiny else 0.6


def _is_in_same_place(file: CodeFile, line: int, edit: EditedFile, row: bytes, then: bytes) -> bool:
    """Whether a short line is the edit's own and not a copy: it has an old neighbour, or is in the same function."""
    text = edit.added[row].encode()
    if then.count(text) > sum(text in each for each in edit.patch.added):  # The file already had a copy of it.
        return False
    before, is_found, after = then.partition(text)
    above = before.rsplit(b"\n", _MAX_FUNCTION_LINES)[-_MAX_FUNCTION_LINES:]
    neighbours = rows_of([*above[-3:-1], *after.split(b"\n", 3)[1:3]])
    if not is_found or not neighbours.keys().isdisjoint(file.rows[max(0, line - 3) : line + 2]):
        return True
    lines = b"\n".join([*above[:-1], above[-1] + text]).decode(errors="replace").split("\n")
    name = span.name if (span := FunctionIndex(lines, ()).at(len(lines))) else ""
    old, new = (topic_words(each.rpartition(".")[2]) for each in (name, file.function_at(line)))
    return not old or bool(old & new)


def _edited_version(file: CodeFile, line: str, removed: _WordsByLine, is_revert: bool) -> int | None:
    """Find today's edited form of an added line. It must keep what a fix added, or lack what a revert removed."""
    new = words_of(line)
    old = removed.get(_most_similar(new, {text: words for text, words in removed.items() if words != new}), frozenset())
    near = {number: words for number, words in file.lines_like(new) if jaccard(new, words) >= _MIN_WORD_OVERLAP}
    if is_revert and old - new:
        kept = [at for at, words in near.items() if not (old - new) & words]
    else:
        kept = [at for at, words in near.items() if new - old <= words and jaccard(new, words) > jaccard(old, words)]
    return max(sorted(kept), key=lambda at: jaccard(new, near[at])) if kept and len(new) > 3 else None


def _most_similar(new: frozenset[str], old: _WordsByLine) -> str:
    old_line = max(old, key=lambda each: jaccard(new, old[each]), default="")
    return old_line if old_line and jaccard(new, old[old_line]) >= 0.4 else ""
