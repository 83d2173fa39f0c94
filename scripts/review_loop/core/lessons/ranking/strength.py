"""Whether a lesson is tied to a change strongly enough to interrupt a person for.

A link's strength is the likeness of its whole passage, plus a credit for what ties one line to the lesson. What the
teacher named counts most, and doing a thing counts more than reading it. So does the first use in a file of
a rare constant, function or type from the evidence. The rest of the evidence is mostly incidental.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import chain
from math import log2
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.git.snapshot import Snapshot
from review_loop.core.languages.roles import Role, is_product_code
from review_loop.core.lessons.ranking.evidence_names import defined_names, first_uses
from review_loop.core.lessons.ranking.links import Link, name_link, word_link
from review_loop.core.lessons.ranking.passages import ChangePassage, PassageLine
from review_loop.core.lessons.ranking.profiles import LessonProfile
from review_loop.core.lessons.ranking.rarity import FileSample
from review_loop.core.lessons.ranking.scores import Comparison, traits_of
from review_loop.core.lessons.ranking.terms import (
    has_word,
    is_name,
    spelling_in,
    terms_in,
    terms_of,
    tokens_in,
    topics_named_by,
    topics_shown_by,
)
from review_loop.core.lessons.ranking.vocabulary import Topic
from review_loop.core.regexes import lazy_regex

_STRONG = 0.35
_STRONG_IN_SCOPE = 0.2  # Less is asked of a lesson that applies, since the team said that it does.
_PRESCRIBED = 0.39  # A name that the title says to use, or not to.
_FIRST_USE = 0.35
_IN_THE_TITLE = 0.33
_DECLARATION = 0.27
_IN_THE_WHY = 0.25
_CENTRAL_TO_THE_EVIDENCE = 0.2  # A name in it that is made of words of the title.
_ON_ITS_TOPIC = 0.2
_TWO_WORDS, _THREE_WORDS = -0.08, 0.0
_ONLY_READ = -0.18  # Data passes through much code that a lesson about it has nothing to say to.
_ONLY_THE_START = -0.3  # Such as `z.string()`, where the title has `z.string().email()`.
_ALREADY_THERE = -0.4  # The line is only reworded.
_ONLY_REMOVED = -0.2
_FOR_EACH_DOUBLING = -0.01  # Of the number of passages, since a big change is like any lesson somewhere by chance.

_MAX_LESSONS, _MAX_PASSAGES = 20, 8  # Ties are slow to look for, so only the likeliest are tried.
_SHARES_A_NAME = 0.15  # How much likelier that makes a lesson.
_COMMON_SHARE = 0.2  # Of a repository's files. A word of the lesson's own that more of them have is no sign of it.
_FEW_FILES = 5  # A name that the evidence only uses must be in no more, and in a small repository in fewer still.
_FEWEST_FILES = 2
_WRITTEN_AS_CODE = lazy_regex(r"`\.?(\w+)`|(\w+)\(")
_PRESCRIBES = r"(?i)\b(?:use|call|throw|raise|with|through|via|from|in|not|never|no) \W?(?:\w+\.)*"
_SPEAKS_OF_EDITS = r"(?i)\b(?:chang|edit|modif|touch|rewrit|refactor|simplif)\w* (?:to |of |in )?(?:the )?\W?"
_ANY_ONE = frozenset({"a", "an", "any", "each", "every", "new", "no"})
_SAMPLE_DATA = lazy_regex(r"(?i)(?:\b|_)seed(?:s|ers?)?\b")


class Tie(NamedTuple):
    link: Link
    strength: float
    is_named: bool = True  # By the lesson's own words or by a definition in its evidence, and not only used there.


class TieFinder:
    """Finds what ties lessons to one change. `tree` is the repository without that change."""

    def __init__(self, passages: Sequence[ChangePassage], tree: Snapshot) -> None:
        self._names = {term for passage in passages for term in passage.counts if is_name(term)}
        self._by_chance = _FOR_EACH_DOUBLING * log2(len(passages) or 1)
        self._sample = FileSample(tree)

    def strengths(self, comparisons: Iterable[Comparison], applies: bool = False) -> dict[Comparison, float]:
        """Of those lessons that have a strong tie."""
        likeliest = nlargest(_MAX_LESSONS, comparisons, key=self._promise)
        return {each: tie.strength for each in likeliest if (tie := self.strongest(each, applies))}

    def strongest(self, comparison: Comparison, applies: bool = False) -> Tie | None:
        """The strongest tie by something rare, if it is strong."""
        profile, least = comparison.profile, _STRONG_IN_SCOPE if applies else _STRONG
        likeness = {passage: value + self._by_chance for passage, value in comparison.similarities.items()}
        alike = [each for each in likeness if likeness[each] + _PRESCRIBED >= least]
        alike = [each for each in alike if each.file.new_lines and can_repeat(each.path, profile.paths)]
        names = self._names & (profile.title_terms | profile.why_terms | profile.code_terms)
        alike.sort(key=lambda passage: (names.isdisjoint(passage.counts), -likeness[passage]))
        ties = []
        for passage in alike[:_MAX_PASSAGES]:
            needed = least - likeness[passage]
            found = chain(
                self._first_use_ties(profile, passage),
                _topic_ties(profile, passage, applies),
                _term_ties(profile, passage, needed),
            )
            ties += [tie._replace(strength=likeness[passage] + tie.strength) for tie in found if tie.strength >= needed]
        ties.sort(key=lambda tie: -tie.strength)
        ties = [tie for tie in ties if not _is_about_editing(tie.link.words, profile)]
        return next((tie for tie in ties if self._is_rare(tie, profile)), None)

    def _promise(self, comparison: Comparison) -> float:
        profile = comparison.profile
        has_no_name = all(map(self._names.isdisjoint, (profile.title_terms, profile.why_terms, profile.code_terms)))
        return comparison.similarity + (0 if has_no_name else _SHARES_A_NAME)

    def _first_use_ties(self, profile: LessonProfile, passage: ChangePassage) -> Iterator[Tie]:
        """In a repository too large to read, a name only seems rare, so a word of the title must back it up."""
        for name, line in first_uses(profile, passage, self._sample):
            term = terms_of(name)[-1]
            if not is_name(term) and not _is_in_its_language(passage, profile):
                continue
            is_backed = term in profile.why_terms or not profile.title_terms.isdisjoint(passage.counts)
            if is_backed or self._sample.is_whole(passage.path):
                yield Tie(name_link(profile, passage, line, term, name), _FIRST_USE, _is_defined(term, profile))

    def _is_rare(self, tie: Tie, profile: LessonProfile) -> bool:
        if not tie.link.words:
            return True
        path = tie.link.passage.path
        share = _COMMON_SHARE * self._sample.total(path)
        most = max(_FEW_FILES, share) if tie.is_named else min(_FEW_FILES, max(_FEWEST_FILES, share))
        return any(self._sample.count(word, path, profile.paths) <= most for word in tie.link.words)


def can_repeat(path: str, lesson_paths: Iterable[str]) -> bool:
    """Tests, docs, tooling and sample data cannot repeat a mistake in the product, only one in files of their sort."""
    return _sort_of(path) in (Role.CODE, *map(_sort_of, lesson_paths))


@lru_cache(maxsize=10_000)
def _sort_of(path: str) -> Role | None:
    """A file's role, or None for code that only supports the product."""
    role = traits_of(path).role
    is_support = role is Role.CODE and splitext(path)[1] and (not is_product_code(path) or _SAMPLE_DATA.search(path))
    return None if is_support else role


def _topic_ties(profile: LessonProfile, passage: ChangePassage, applies: bool) -> Iterator[Tie]:
    """A tie for each thing that the title speaks of and the passage adds. Its strength is only its credit."""
    for topic in sorted(topics_named_by(profile.title_terms)):
        if topic.declaration:
            if (line := passage.declaration_of(topic)) and _is_the_kind_meant(topic, profile, passage):
                yield Tie(Link(passage, line.number, f"adds {topic.name}"), _DECLARATION)
        elif applies and topic.is_narrow and topic in topics_shown_by(passage.counts):
            for line in passage.lines:
                if not line.is_removed and topic in topics_shown_by(terms_in(passage.code_of(line))):
                    yield Tie(Link(passage, line.number, f"is about {topic.name}"), _ON_ITS_TOPIC)


def _term_ties(profile: LessonProfile, passage: ChangePassage, least_credit: float) -> Iterator[Tie]:
    """Each tie by a name or by words that could be strong. Its strength is only its credit."""
    title_words = {term for term in profile.title_terms if not is_name(term) and term in passage.counts}
    credits = {term: credit for term, credit in _name_credits(profile, passage) if credit >= least_credit}
    if not credits and (len(title_words) < 2 or least_credit > _THREE_WORDS):
        return
    for line, terms in passage.terms_by_line.items():
        if terms.isdisjoint(credits) and len(terms & title_words) < 2:
            continue
        line = line._replace(text=passage.code_of(line))
        terms = terms_in(line.text)
        for term in sorted(terms & credits.keys(), key=lambda term: (-len(term), term)):
            name = spelling_in(line.text, term)
            if is_name(term) or (has_word(line.text, name) and has_word(profile.lesson.title, name)):
                is_named = term in profile.title_terms | profile.why_terms or _is_defined(term, profile)
                credit = credits[term] + _discount(term, line, passage, profile)
                yield Tie(name_link(profile, passage, line, term, name), credit, is_named)
        if len(words := terms & title_words) >= 2 and not line.is_removed:
            yield Tie(word_link(passage, line, words, "title"), _TWO_WORDS if len(words) == 2 else _THREE_WORDS)


def _discount(term: str, line: PassageLine, passage: ChangePassage, profile: LessonProfile) -> float:
    """How much less a name counts for the way in which this line has it."""
    name, discount = spelling_in(line.text, term), 0.0
    is_done = re.search(rf"@{name}|{name}(?:\s*[(<]|[?!]|=[^=])", line.text)
    is_its_subject = "." in name and term in profile.title_terms  # Such as `process.env`.
    if name[0].islower() and not is_done and not is_its_subject:
        discount += _ONLY_READ
    follows = re.search(rf"{name}(?:\(\))?\.(\w+)", profile.lesson.title)
    if follows and follows[1] not in line.text:
        discount += _ONLY_THE_START
    if line.is_removed:
        is_kept = any(has_word(text, name.rpartition(".")[2]) for _, text in passage.file.added())
        return discount + _ONLY_REMOVED + (_ALREADY_THERE if is_kept else 0)
    was_there = any(other.is_removed and term in terms for other, terms in passage.terms_by_line.items())
    return discount + (_ALREADY_THERE if was_there else 0)


def _is_about_editing(names: Iterable[str], profile: LessonProfile) -> bool:
    """Whether the title is like "Changes to `pay` need two reviewers", which has nothing to say to a caller."""
    title = profile.lesson.title
    return any(name in title and re.search(rf"{_SPEAKS_OF_EDITS}{re.escape(name)}\b", title) for name in names)


def _is_the_kind_meant(topic: Topic, profile: LessonProfile, passage: ChangePassage) -> bool:
    """A title's "every route" means any, its "admin routes" those that say "admin", and its "route order" none."""
    words = tokens_in(profile.lesson.title.lower())
    for at, word in enumerate(words):
        if topic not in topics_named_by(terms_of(word)):
            continue
        if word.endswith("s") or not _ANY_ONE.isdisjoint(words[max(0, at - 2) : at]):
            kind = terms_of(words[at - 1]) if at else ()
            has_it = not {*passage.counts, *terms_in(passage.path)}.isdisjoint(kind)
            return not kind or has_it or bool(topics_named_by(kind) & topics_named_by(terms_of(word)))
    return False


def _name_credits(profile: LessonProfile, passage: ChangePassage) -> Iterator[tuple[str, float]]:
    """The names that a lesson shares with a passage, each with how surely the lesson is about it."""
    title = profile.lesson.title
    for term in passage.counts.keys() & profile.title_terms:
        name = spelling_in(title, term)
        if is_name(term) or any(name in found for found in _WRITTEN_AS_CODE.findall(title)):
            is_prescribed = re.search(_PRESCRIBES + re.escape(name), title)
            yield term, _PRESCRIBED if is_prescribed else _IN_THE_TITLE
        elif name.istitle() and not title.startswith(name) and has_word(profile.code, name):
            yield term, _CENTRAL_TO_THE_EVIDENCE  # Such as the name of a class.
    if not _is_in_its_language(passage, profile):
        return
    for term in filter(is_name, passage.counts.keys() & (profile.why_terms | profile.code_terms) - profile.title_terms):
        if term in profile.why_terms:
            yield term, _IN_THE_WHY
        elif "." not in (name := spelling_in(profile.code, term)):
            words_needed = 1 if name.isupper() else 2
            if len(terms_in(name) & profile.title_terms) >= words_needed:
                yield term, _CENTRAL_TO_THE_EVIDENCE


def _is_defined(term: str, profile: LessonProfile) -> bool:
    return any(term in terms_of(name) for name in defined_names(profile.code))


def _is_in_its_language(passage: ChangePassage, profile: LessonProfile) -> bool:
    return any(traits_of(path).language in (None, traits_of(passage.path).language) for path in profile.paths)
