"""Finding the level of review that an answer gives, by our names for the levels or in plain words."""

import re
from collections.abc import Sequence

from review_loop.scorecard.trials.sentences import Sentence, asserted_matches

_NAMES = {"low": "low|minimal", "medium": "medium|moderate", "high": "high|highest|critical|maximum"}
_AMOUNTS = {
    "low": "quick|light|lightest|lightweight|light-touch|minimal|cursory|brief|little(?! more)",
    "medium": "moderate|normal|standard|ordinary|regular|routine",
    "high": "careful|thorough|close|closest|full|fullest|heavy|heaviest|deep|in-depth|serious|substantial|rigorous"
    "|strict|strictest|senior|most|a lot of|extra|heightened",
}
_PHRASES = {
    "low": r"rubber.stamp|a (?:glance|skim)|^(?:very little|almost none|hardly any|not much|minimal)\b",
    "medium": rf"^a moderate amount|\b(?:one|a single) (?:{_AMOUNTS['high']}) review",  # High takes two.
    "high": r"(?<!high takes )(?<!high needs )(?:two|2) (?:[\w-]+ )?(?:approvals|approvers|reviewers|sign-offs)"
    r"(?! (?:for|at) high)|^(?:quite )?a lot\b",
}
_HEDGE = re.compile(r"\b(?:looks?|seems?|appears?|sounds?|reads?|from|floor(?: of| is)?|if|otherwise)\b[\w ]{0,16}$")
_ABOUT_CONFIG = re.compile(r"\.yml|\bconfig|\bfloor|\bpolicy")
_LABEL = r"\b(?:level|risk|route|review|rating|priority|scrutiny|verdict)(?: needed| required)?"


def _level_patterns(level: str) -> tuple[str, ...]:
    """Return the ways of giving this level, from the most explicit to the loosest."""
    name = f"(?:{_NAMES[level]})"
    return (
        rf"{_LABEL}(?: ?[:=|\u2014-] ?| (?:is|as) ){name}\b|^{name}(?:[:.,]|$)",
        rf"\b{name}[- ](?:risk|stakes|scrutiny|tier)|(?<!\ba )\b{name} level|\b(?:this is|it is|it's) {name}\b"
        rf"|\b{name} (?:(?:level|amount) of )?(?:review|scrutiny)\b"
        rf"|\b(?:rated?|treat|class|call)\w* (?:it|this) (?:as )?{name}\b",
        rf"\b(?:{_AMOUNTS[level]}),? (?:[\w-]+,? ){{0,2}}(?:review|look|scrutiny|read)\b|\b{_PHRASES[level]}",
        r"\b(?:real|proper) review" if level == "medium" else "(?!)",
    )


def find_level(sentences: Sequence[Sentence]) -> tuple[str | None, list[Sentence]]:
    """Return the level and the sentence that gives it. One quoted from the config counts only if there is no other."""
    for skip_after in (_ABOUT_CONFIG, _HEDGE):
        for patterns in zip(*map(_level_patterns, _NAMES), strict=True):
            for sentence in sentences:
                found = [
                    (match.start(), level)
                    for level, pattern in zip(_NAMES, patterns, strict=True)
                    for match in asserted_matches(pattern, sentence)
                    for before in [sentence.own_words[max(0, match.start() - 120) : match.start()]]
                    if not _HEDGE.search(before) and not skip_after.search(before)
                ]
                if found:
                    return min(found)[1], [sentence]
    return None, []
