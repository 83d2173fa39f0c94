"""A review in plain words, split into points and held against the findings. The junior can correct the guess."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from review_loop.apprentice.session import ReviewPoint, SessionItem
from review_loop.core.change.change import Change
from review_loop.core.findings.matching import topic_words

_NEAR = 2  # Lines.
_LINES = re.compile(r"(?i)(?:\blines? |(?<=\w):|#L)(\d{1,7})(?:\s*(?:[-\u2013]|to)\s*L?(\d{1,7}))?")
_NO_CLAIM = re.compile(
    r"(?i)\b(?:(?:found|see|saw|spotted|noticed) no(?:thing)?|(?:did|could|can|do) ?n.?o?t (?:find|see|spot) any\w*"
    r"|no(?:thing)? (?:issues?|problems?|bugs?|concerns?|wrong|else|to (?:report|add|flag))|lgtm|all good"
    r"|nice|great|well done|like (?:it|this)"
    r"|(?:looks?|seems?|is|are) (?:good|fine|ok|okay|right|correct))\b|^\W*(?:nothing|none)\W*$"
)
_FILLER = topic_words("overall really else otherwise everything anything sure pretty honestly far myself good job work")
_BUT = re.compile(r"(?i)\b(?:but|except|however|although|though|apart from|other than|only|unless)\b")
_GOES_ON = re.compile(r"(?i)(?:it|that|this|so|which|they|because|then|otherwise)\b")


def split_review(text: str, change: Change) -> list[ReviewPoint]:
    return [_placed(said, change) for said in _statements(text) if is_a_claim(said)]


def is_a_claim(text: str) -> bool:
    """Not if all that it says is that things are fine."""
    rest = _NO_CLAIM.sub("", re.sub(r"\S+\.\w+(?::\d+)?", "", text))
    return not _NO_CLAIM.search(text) or bool(_BUT.search(text)) or bool(topic_words(rest) - _FILLER)


def _statements(text: str) -> Iterator[str]:
    for block in re.split(r"\n\s*\n|(?:^|\n)\s*(?:[-*+\u2022]|\d+[.)])\s+|\n(?=\S+:\d)", text):
        joined: list[str] = []
        for sentence in re.split(r"(?<=[.!?])\s+(?=[A-Z`]|\S+:\d)", " ".join(block.split())):
            if joined and _GOES_ON.match(sentence) and is_a_claim(joined[-1]) and is_a_claim(sentence):
                joined[-1] += f" {sentence}"
            else:
                joined.append(sentence)
        yield from (each for each in joined if re.search(r"\w", each) and not each.endswith(":"))


def _placed(text: str, change: Change) -> ReviewPoint:
    named = [file for file in change.files if file.path in text]
    named = named or [
        file for file in change.files if re.search(rf"\b{re.escape(posixpath.basename(file.path))}", text)
    ]
    lines = _LINES.search(text)
    if lines:
        start, end = int(lines[1]), max(int(lines[1]), int(lines[2] or 0))
        touching = [
            file for file in change.files if any(start in range(x.new.start - 3, x.new.stop + 3) for x in file.hunks)
        ]
        files = named or (touching if len(touching) == 1 else [])
        return ReviewPoint(text, files[0].path if files else "", start, end)
    return ReviewPoint(text, named[0].path if named else "")


def match(points: Sequence[ReviewPoint], items: Sequence[SessionItem]) -> dict[int, int]:
    """For each point that is about one of the items, which. A point counts once, so one long guess cannot claim all."""
    found = {}
    for index, point in enumerate(points):
        fit, best = max(((_fit(point, item), -at) for at, item in enumerate(items)), default=(0, 0))
        if fit >= 2:
            found[index] = -best
    return found


def _fit(point: ReviewPoint, item: SessionItem) -> float:
    finding = item.finding
    if point.path and point.path != finding.path:
        return 0
    said = topic_words(point.text) - topic_words(finding.path if point.path else "")
    words = (
        len(said & topic_words(finding.title, finding.body))
        + len(said & topic_words(finding.quote) - topic_words(finding.title)) / 2
    )
    if not point.start:
        return words + bool(point.path) / 2
    is_near = point.start - _NEAR <= finding.end and finding.start <= point.end + _NEAR
    is_on_it = point.start <= finding.end and finding.start <= point.end < finding.end + 20
    # A whole remark with no word in common is about something else there. A drill's answer has few words to share.
    is_on_it = is_on_it and (words > 0 or len(said) < 3 or item.recorded is None)
    return words + 1 + is_on_it if is_near else words / 2
