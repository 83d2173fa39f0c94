"""Splitting the junior's review into points, and guessing which finding each is about. The junior can correct it."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from review_loop.apprentice.session import ReviewPoint, SessionItem
from review_loop.core.change.change import Change
from review_loop.core.findings.matching import topic_words
from review_loop.core.lines import find_locations, find_range

_NEAR_LINES = 2
_MIN_MATCH_SCORE = 2
_ALL_IS_FINE = re.compile(
    r"(?i)\b(?:(?:found|see|saw|spotted|noticed) no(?:thing)?|(?:did|could|can|do) ?n.?o?t (?:find|see|spot) any\w*"
    r"|no(?:thing)? (?:issues?|problems?|bugs?|concerns?|wrong|else|to (?:report|add|flag))|lgtm|all good"
    r"|nice|great|well done|like (?:it|this)"
    r"|(?:looks?|seems?|is|are) (?:good|fine|ok|okay|right|correct))\b|^\W*(?:nothing|none)\W*$"
)
_FILLER = topic_words("overall really else otherwise everything anything sure pretty honestly far myself good job work")
_CAVEAT = re.compile(r"(?i)\b(?:but|except|however|although|though|apart from|other than|only|unless)\b")
_CONTINUATION = re.compile(r"(?i)(?:it|that|this|so|which|they|because|then|otherwise)\b")


def split_review(text: str, change: Change) -> list[ReviewPoint]:
    return [_locate(statement, change) for statement in _statements(text) if is_claim(statement)]


def is_claim(text: str) -> bool:
    """Whether the text says anything other than that all is fine."""
    rest = _ALL_IS_FINE.sub("", re.sub(r"\S+\.\w+(?::\d+)?", "", text))
    return not _ALL_IS_FINE.search(text) or bool(_CAVEAT.search(text)) or bool(topic_words(rest) - _FILLER)


def _statements(text: str) -> Iterator[str]:
    for block in re.split(r"\n\s*\n|(?:^|\n)\s*(?:[-*+\u2022]|\d+[.)])\s+|\n(?=\S+:\d)", text):
        statements: list[str] = []
        for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z`]|\S+:\d)", " ".join(block.split())):
            if statements and _CONTINUATION.match(sentence) and is_claim(statements[-1]) and is_claim(sentence):
                statements[-1] += f" {sentence}"
            else:
                statements.append(sentence)
        yield from (statement for statement in statements if re.search(r"\w", statement) and statement[-1] != ":")


def _locate(text: str, change: Change) -> ReviewPoint:
    paths = [file.path for file in change.files]
    named = [path for path in paths if path in text]
    named = named or [path for path in paths if re.search(rf"\b{re.escape(posixpath.basename(path))}", text)]
    lines = next(find_locations(text), None) or find_range(text)
    start, end = (lines.start or 0, lines.end or 0) if lines else (0, 0)
    if lines and not named:  # A line number alone is enough, if only one file was changed near that line.
        near = {f.path for f in change.files for hunk in f.hunks if hunk.new.start - 3 <= start < hunk.new.stop + 3}
        named = list(near) if len(near) == 1 else []
    return ReviewPoint(text, named[0] if named else "", start, end)


def match_points(points: Sequence[ReviewPoint], items: Sequence[SessionItem]) -> dict[int, int]:
    """Map each point's index to its best item's index. One item per point, so a long guess cannot claim them all."""
    matches = {}
    for index, point in enumerate(points):
        scores = [_match_score(point, item) for item in items]
        if (best := max(scores, default=0)) >= _MIN_MATCH_SCORE:
            matches[index] = scores.index(best)
    return matches


def _match_score(point: ReviewPoint, item: SessionItem) -> float:
    """Count the words that the point shares with the finding, and add a bonus for being in the same place."""
    finding = item.finding
    if point.path and point.path != finding.path:
        return 0
    words = topic_words(point.text) - topic_words(finding.path if point.path else "")
    from_code = words & topic_words(finding.quote) - topic_words(finding.title)
    shared = len(words & topic_words(finding.title, finding.body)) + len(from_code) / 2
    if not point.start:
        return shared + (0.5 if point.path else 0)
    if point.start - _NEAR_LINES > finding.end or finding.start > point.end + _NEAR_LINES:
        return shared / 2
    is_on_its_lines = point.start <= finding.end and finding.start <= point.end < finding.end + 20
    # A longer point with no shared word is probably about another fault. Drill answers and decoys are exempt.
    is_other_remark = not shared and len(words) >= 3 and item.finding_number is not None
    return shared + (2 if is_on_its_lines and not is_other_remark else 1)
