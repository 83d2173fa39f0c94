"""What ties a line of a change to a lesson, in words that are true and give no secret away."""

from posixpath import dirname
from typing import NamedTuple

from review_loop.core.languages.code_text import code_text
from review_loop.core.languages.table import language_of
from review_loop.core.lessons.ranking.passages import ChangePassage, PassageLine
from review_loop.core.lessons.ranking.profiles import LessonProfile
from review_loop.core.lessons.ranking.scores import Comparison
from review_loop.core.lessons.ranking.terms import is_name, spelling_in, topics_named_by, topics_shown_by
from review_loop.core.masking import mask_lines
from review_loop.core.masking.shapes import is_random

_SECRET_CONTEXT = 15  # Lines on each side that may show a value to be a secret.
_SHORTEST_KEY = 16


class Link(NamedTuple):
    passage: ChangePassage
    line: int
    clause: str  # Its subject is the change, and each `{}` is one of the `words`.
    words: tuple[str, ...] = ()

    def because(self, profile: LessonProfile) -> str:
        """The clause, unless it would give a secret or a part of one away (R14)."""
        if any(self._may_be_secret(word, profile) for word in self.words):
            return "shares a value with it that may be a secret"
        return self.clause.format(*self.words)

    def _may_be_secret(self, word: str, profile: LessonProfile) -> bool:
        if word.isascii() and word.isalnum() and len(word) >= _SHORTEST_KEY and is_random(word):
            return True
        file = self.passage.file
        code = code_text(file.path, file.new_text).bare_lines if language_of(file.path) else []
        if word in "".join(code[self.line - 1 : self.line]):
            return False  # It is a name in the code, and no value. Masking is slow to start.
        around = file.new_lines[max(0, self.line - _SECRET_CONTEXT) : self.line + _SECRET_CONTEXT]
        changed = [line.text for line in self.passage.lines]
        lesson = f"{profile.lesson.title}\n{profile.why}\n{profile.code}".split("\n")
        return any(
            "\n".join(mask_lines(lines, file.path)).count(word) < "\n".join(lines).count(word)
            for lines in (changed, [line[:1000] for line in around], lesson)
        )


def name_link(profile: LessonProfile, passage: ChangePassage, line: PassageLine, term: str, name: str) -> Link:
    verb = "removes a use of" if line.is_removed else "uses"
    ending = "as its evidence does" if term in profile.code_terms else "which it names"
    if line.is_removed and term in profile.code_terms:
        ending = "which its evidence has"
    return Link(passage, line.number, f"{verb} {{}}, {ending}", (name,))


def word_link(passage: ChangePassage, line: PassageLine, terms: set[str], part: str) -> Link:
    words = sorted((spelling_in(line.text, term) for term in terms), key=lambda word: (-len(word), word))[:3]
    quoted, verb = ", ".join(['"{}"'] * len(words)), "removes a line with" if line.is_removed else "has"
    return Link(passage, line.number, f"{verb} {quoted}, like its {part}", tuple(words))


def thin_link(comparison: Comparison) -> Link:
    """The most that can truly be said where there is no strong link."""
    profile, scores = comparison.profile, comparison.scores()
    passages = sorted(scores, key=scores.__getitem__, reverse=True)
    every_term = profile.title_terms | profile.why_terms | profile.code_terms
    sharing = (passage for passage in passages if not every_term.isdisjoint(passage.counts))
    passage = next(sharing, passages[0])
    lines = sorted(passage.terms_by_line.items(), key=lambda item: (not passage.code_of(item[0]), item[0].is_removed))
    for line, terms in lines:
        if names := sorted(filter(is_name, terms & every_term)):
            term = max(names, key=len)
            return name_link(profile, passage, line, term, spelling_in(line.text, term))
    why = "why or trigger" if profile.lesson.triggers else "why"
    for part, wanted in ("title", profile.title_terms), (why, profile.why_terms), ("evidence", profile.code_terms):
        if not wanted.isdisjoint(passage.counts):
            line, terms = max(lines, key=lambda item: len(item[1] & wanted))
            link = word_link(passage, line, terms & wanted, part)
            return link._replace(clause=f"only {link.clause}")
    topics = topics_named_by(profile.title_terms | profile.why_terms)
    for line, terms in lines:
        for topic in filter(topics.__contains__, topics_shown_by(terms)):
            return Link(passage, line.number, f"shares no word with it, but may be about {topic.name}")
    if profile.lesson.pins and dirname(passage.path) in map(dirname, profile.paths):
        return Link(passage, passage.start, "shares no word with it, and is only in the folder of its evidence")
    return Link(passage, passage.start, "shares no word with it, and few lessons are nearer")
