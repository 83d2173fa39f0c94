"""What is left today of an old commit."""

import re
from collections.abc import Iterator
from posixpath import basename
from typing import NamedTuple

from review_loop.core.findings.matching import jaccard, topic_words
from review_loop.lessons.suggestions.candidate import CodePlace
from review_loop.lessons.suggestions.code import CodeFile, ProductCode, function_names, rows_of, words_of
from review_loop.lessons.suggestions.comments import comments_of
from review_loop.lessons.suggestions.from_comments import gives_reason
from review_loop.lessons.suggestions.history import BranchCommit, BranchHistory, CommitEdits, EditedFile
from review_loop.lessons.suggestions.messages import gist, matter_of

_SMALL = 10  # Lines of a commit. In a larger one, no single line is the point.
_AROUND, _LONGEST_FUNCTION = 6, 400  # Lines.
_SURE = 60  # Bytes of skeleton that would not be found by chance.
_LEAST_LEFT = 0.3  # Of what it wrote in a file. With less, the code was written anew, or the match is by chance.
_ALIKE = 0.6  # The share of two lines' words that both have.
_DECLARES = re.compile(
    r"@|(?:(?:async|static|export|pub|final) )*(?:def|class|func|fn|function|public|private|protected) "
    r"|.*\b(?:require|cast)\(|.*= *(?:async )?function\b|.*\) -> |\*?\w+: (?:[A-Z_]|[a-z]+\.[A-Z]|str|int|bool)"
)
# One name for another.
_PLAIN = re.compile(r"(?:(?:var|let|const|,) )?[\w.]+ :?= (?!(?i:true|false)|\d)[\w.]+;?|return [\w.]+;?")
# A bare number or flag, or a regular expression. A comparison with 0 or 1 is plain.
_CRYPTIC = re.compile(r"(?i)\b(?:true|false|[2-9]|\d\d+|(?<=[,-] )[01])\b|(?:\\[^n'\"]|\[\^|\(\?)\S*")
_SPEAKS = re.compile(r"(?i)\b(?:raise|throw|assert\w*|panic|warn\w*|deprecat\w*|log(?:ger)?\.\w+|debug)\b|^f?[\"']")
_Lines = dict[str, frozenset[str]]  # Each with its words.


class SurvivingLines(NamedTuple):
    file: CodeFile
    place: CodePlace
    line: int  # The one that matters most.
    was: str  # The line that it replaced, if any.
    edit: EditedFile
    focus: float  # About 1 if the commit was small, stands whole, and was plainly about this line.
    is_gap: bool = False  # `was` stood after the line, and nothing took its place.
    is_explained: bool = False

    @property
    def worth(self) -> float:
        """Up to about 1. There is less to ask if the code gives the reason."""
        return float(self.focus**0.35) * (0.8 if self.is_explained else 1)

    @property
    def where(self) -> str:
        return self.file.function_at(self.line) or basename(self.file.path)

    @property
    def code(self) -> str:
        return self.file.code_at(self.line)


def surviving_lines_of(
    history: BranchHistory, code: ProductCode, past: BranchCommit, deed: CommitEdits, *, is_revert: bool = False
) -> SurvivingLines | None:
    size = sum(max(len(edit.came), len(edit.went)) for edit in deed.edits)
    said = topic_words(past.words[:600], deed.notes)
    scars = [scar for edit in deed.edits for scar in _scars(history, code, edit, said, is_revert)]
    if is_revert and size <= 2 * _SMALL and not deed.came:
        scars = [scar for edit in deed.edits if (scar := _gap(history, code, edit))]
    best = max(scars, key=lambda scar: scar.focus, default=None)
    focus = min(1, _SMALL / size) ** 0.4 * 0.9 ** (len(deed.edits) - 1)  # In many files, which had the fault?
    return best and best._replace(focus=best.focus * focus, is_explained=_is_explained(best, matter_of(gist(past))))


def _is_explained(scar: SurvivingLines, matter: frozenset[str]) -> bool:
    """A comment there gives a reason, or the function's docstring says what the commit's subject does."""
    file, function = scar.file, scar.file.function_at(scar.line)
    above = (line for line in range(1, scar.line) if line in file.enclosed and file.function_at(line) == function)
    told = matter & topic_words(*(file.text[line - 1] for line in above)) if function else ()
    comments = (each for each in comments_of(file) if scar.place.start - 2 <= each.end <= scar.place.end)
    return len(told) >= max(3, 0.6 * len(matter)) or any(gives_reason(each.text) for each in comments)


def _gap(history: BranchHistory, code: ProductCode, edit: EditedFile) -> SurvivingLines | None:
    """Where it only took lines out: the line above them, unless its function has come to speak of the same again."""
    old = CodeFile(edit.patch.path, history.version(edit.patch.blobs[0]))
    first = min(old.lines_with(edit.went), default=0)
    above = list(rows_of(old.lines[max(0, first - 1 - _AROUND) : first - 1]))[-1:] if first else []
    file, function = code.heir(edit.patch.path, above), old.function_at(first)
    if not file or not function:
        return None
    rest = (line for line in old.code_of(function) if line not in edit.went.values())
    own = topic_words(*edit.went.values()) - topic_words(*rest)
    for line in file.lines_with(above):
        if file.function_at(line) == function and 4 * len(own & topic_words(*file.code_of(function))) < len(own):
            return SurvivingLines(file, file.place_of(line), line, old.code_at(first), edit, 0.9, is_gap=True)
    return None


def _scars(
    history: BranchHistory, code: ProductCode, edit: EditedFile, said: frozenset[str], is_revert: bool
) -> Iterator[SurvivingLines]:
    file = code.heir(edit.patch.path, list(edit.came)) if edit.came else None
    if file is None:
        return
    old = {line: words_of(line) for line in edit.went.values()}
    lines, left = _standing(history, file, edit, old, is_revert)
    for line, row in sorted(lines.items()):
        place, new = file.place_of(line, lines), edit.came[row]
        was = _replaced(words_of(new), old)
        focus = _pointedness(new, was, said, is_tiny=len(edit.came) <= _SMALL / 2) * left**0.5
        if any(_SPEAKS.search(each.strip()) for each in file.text[line - 1 : line + 1]):
            focus *= 0.5  # An error or a warning says what it is for.
        if (
            line > 1
            and not file.is_code(line - 1)
            and topic_words(file.text[line - 2])
            and file.lines[line - 2] in edit.patch.added
        ):
            focus *= 1.15  # Its author marked it with a comment.
        if not file.function_at(line):
            focus *= 0.8
        # Of equals, the one that has the most of the commit around it.
        company = sum(place.start <= each <= place.end for each in lines) / len(lines)
        yield SurvivingLines(file, place, line, was, edit, focus * (0.8 + 0.2 * company))


def _standing(
    history: BranchHistory, file: CodeFile, edit: EditedFile, old: _Lines, is_revert: bool
) -> tuple[dict[int, bytes], float]:
    """Where today's file has the lines that it wrote, and what share of them those are."""
    # A line that it only shortened is still found once that is undone.
    lines = {line: row for line, row in file.lines_with(edit.came).items() if file.rows[line - 1] not in edit.went}
    gone = {row for row in edit.came if row not in file.skeleton}
    if len(edit.came) <= _SMALL:
        lines |= {line: row for row in sorted(gone) if (line := _grown_into(file, edit.came[row], old, is_revert))}
    if lines and sum(len(row) for row in set(lines.values()) - gone) < _SURE:
        then = history.version(edit.patch.blobs[1])
        lines = {line: row for line, row in lines.items() if _is_at_home(file, line, edit, row, then)}
        gone = set(edit.came)
    left = 1 - sum(map(len, gone.difference(lines.values()))) / sum(map(len, edit.came))
    return lines if left >= _LEAST_LEFT else {}, left


def _pointedness(line: str, was: str, said: frozenset[str], *, is_tiny: bool) -> float:
    """More if what is new in the line is cryptic, or is what the message speaks of. Else it may be beside the point."""
    if _DECLARES.match(line) or _PLAIN.fullmatch(line):
        return 0.3
    if set(_CRYPTIC.findall(line)) - set(_CRYPTIC.findall(was)):
        return 1.25
    spoken = len(said & topic_words(*words_of(line) ^ words_of(was)))
    return 1.15 if spoken > 1 else 1 if spoken else 0.75 if is_tiny else 0.6


def _is_at_home(file: CodeFile, line: int, edit: EditedFile, row: bytes, then: bytes) -> bool:
    """A short line may have a twin anywhere. So it must have a neighbour that it had, or be in the same function."""
    text = edit.came[row].encode()
    if then.count(text) > sum(text in each for each in edit.patch.added):  # It had a twin already.
        return False
    before, is_found, after = then.partition(text)
    above = before.rsplit(b"\n", _LONGEST_FUNCTION)[-_LONGEST_FUNCTION:]
    neighbours = rows_of([*above[-3:-1], *after.split(b"\n", 3)[1:3]])
    if not is_found or not neighbours.keys().isdisjoint(file.rows[max(0, line - 3) : line + 2]):
        return True
    name = function_names(b"\n".join([*above[:-1], above[-1] + text]).decode(errors="replace").split("\n"), ())[-1]
    old, new = (topic_words(each.rpartition(".")[2]) for each in (name, file.function_at(line)))
    return not old or bool(old & new)


def _grown_into(file: CodeFile, line: str, old: _Lines, is_revert: bool) -> int | None:
    """The line that it is now, if it was edited since. It keeps what a fix brought, or lacks what a revert took out."""
    new = words_of(line)
    was = old.get(_replaced(new, {text: words for text, words in old.items() if words != new}), frozenset())
    near = {number: words for number, words in file.lines_like(new) if jaccard(new, words) >= _ALIKE}
    if is_revert and was - new:
        kept = [x for x, words in near.items() if not (was - new) & words]
    else:
        kept = [x for x, words in near.items() if new - was <= words and jaccard(new, words) > jaccard(was, words)]
    return max(sorted(kept), key=lambda x: jaccard(new, near[x])) if kept and len(new) > 3 else None


def _replaced(new: frozenset[str], old: _Lines) -> str:
    was = max(old, key=lambda each: jaccard(new, old[each]), default="")
    return was if was and jaccard(new, old[was]) >= 0.4 else ""
