"""Grades one review against its case's labels, and finds its generic advice."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.scorecard.attempts import Attempt
from review_loop.scorecard.comments.parse import ScoredComment, UnusableReview, parse_comments
from review_loop.scorecard.golden.cases import GoldenCase
from review_loop.scorecard.matching.matcher import Candidate, Matcher

_QUALIFIERS = r"(?:(?:some|more|a|an|the|proper|better|additional|appropriate|unit|comprehensive|robust)\ )*"
_CHORES = r"(?:test\ coverage|tests?|comments?|documentation|docs|docstrings?|logging|error\ handling|type\ hints)"
_GENERIC_ADVICE = re.compile(
    rf"""\b(?:
      (?:add|adding|include|including|write|writing|improve|improving|needs?|ensure|use)\ {_QUALIFIERS}{_CHORES}
        (?!\ (?:for|that|which|of|where|when|with|to|around|on|in)\b(?!\ (?:this|these|it|the\ code|edge)\b))
    | best\ practices? | coding\ (?:standards|conventions) | clean\ code | separation\ of\ concerns | code\ smells?
    | (?:improve|improving|enhance|better|for)\ (?:the\ |code\ )*(?:readability|maintainability|clarity|quality)
    | more\ (?:readable|maintainable|robust|modular) | (?:more\ )?(?:descriptive|meaningful)\ (?:\w+\ )?names
    | consider\ refactoring | could\ be\ (?:improved|refactored|optimi[sz]ed|cleaner|better)(?!\ (?:by|to|with)\b)
    | (?:handle|handling|consider|cover|test|check|about|for)\ (?:all\ |the\ |any\ )?edge\ cases
    | (?:test|tested)\ (?:this\ |it\ )?thoroughly | thoroughly\ tested | (?:make\ sure|be\ sure|remember)\ to\ test
    | (?:performance|security)\ (?:implications|considerations) | double\ check\ (?:this|everything|the\ logic)
    )\b""",
    re.VERBOSE,
)


class CommentOutcome(StrEnum):
    USEFUL = "useful"
    REPEAT = "repeat"  # Another comment already found its label. Left out of precision.
    OVERRIDDEN = "overridden"
    UNMATCHED = "unmatched"


class GradedReview(NamedTuple):
    case: GoldenCase
    attempt: Attempt
    failure: str | None = None  # Of the review, or of the judge.
    comments: Sequence[ScoredComment] = ()
    outcomes: Sequence[CommentOutcome] = ()  # One for each comment.
    nearest: Sequence[Candidate] = ()  # For each label, its best match, or else the comment that came closest.
    matches: Sequence[Candidate] = ()
    generic_phrases: Sequence[str] = ()

    @property
    def found(self) -> set[int]:
        """The indexes of the labels that some comment matches."""
        return {match.label for match in self.matches}


def grade(
    case: GoldenCase, attempt: Attempt, diff: str, matcher: Matcher, extra_phrases: Sequence[str]
) -> GradedReview:
    if attempt.failure:
        return GradedReview(case, attempt, attempt.failure)
    try:
        comments = parse_comments(attempt.text)
        candidates = matcher.candidates(case, comments, diff)
    except UnusableReview as error:
        return GradedReview(case, attempt, str(error))
    candidates.sort(key=lambda pair: (not pair.is_match, -pair.similarity, pair.comment))
    matches = [pair for pair in candidates if pair.is_match]
    nearest = sorted({pair.label: pair for pair in reversed(candidates)}.values(), key=lambda pair: pair.label)
    outcomes, generic = _outcomes(case, len(comments), matches), []
    for index, comment in enumerate(comments):  # A phrase is not generic if a matched label also contains it.
        labels = (case.labels[match.label] for match in matches if match.comment == index)
        excused = {phrase for label in labels for phrase in generic_phrases(label.text, extra_phrases)}
        generic += [phrase for phrase in generic_phrases(comment.text, extra_phrases) if phrase not in excused]
    return GradedReview(
        case, attempt, comments=comments, outcomes=outcomes, nearest=nearest, matches=matches, generic_phrases=generic
    )


def generic_phrases(text: str, extra_phrases: Sequence[str] = ()) -> list[str]:
    """Find advice that would fit any change, using the built-in patterns and the team's `extra_phrases`."""
    words = _spaced_words(text)
    found, rest = _GENERIC_ADVICE.findall(words), _GENERIC_ADVICE.sub("", words)
    for phrase in filter(None, dict.fromkeys(map(_spaced_words, extra_phrases))):
        found += re.findall(rf"\b{re.escape(phrase)}\b", rest)
    return found


def _outcomes(case: GoldenCase, comment_count: int, matches: Sequence[Candidate]) -> list[CommentOutcome]:
    """Each label makes only one comment useful, so repeating a right answer does not raise precision."""
    outcomes, credited = [CommentOutcome.UNMATCHED] * comment_count, set()
    for match in matches:
        if not case.labels[match.label].wanted:
            if outcomes[match.comment] is CommentOutcome.UNMATCHED:
                outcomes[match.comment] = CommentOutcome.OVERRIDDEN
        elif outcomes[match.comment] is not CommentOutcome.USEFUL:
            outcomes[match.comment] = CommentOutcome.REPEAT if match.label in credited else CommentOutcome.USEFUL
            credited.add(match.label)
    return outcomes


def _spaced_words(text: str) -> str:
    return " ".join(re.findall(r"\w+|[.;!?]", text.casefold().replace("\n", " . "))).strip(" .")
