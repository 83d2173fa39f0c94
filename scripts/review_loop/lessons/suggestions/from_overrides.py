"""Propose lessons from review findings that people overrode more than once."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from review_loop.core.findings.finding import RecordedFinding
from review_loop.core.findings.matching import is_same_complaint, topic_words
from review_loop.core.findings.quotes import file_lines, find_quote
from review_loop.core.git.snapshot import Commit
from review_loop.core.globs import literal_pattern
from review_loop.core.lessons.lesson import Kind
from review_loop.core.text import shorten
from review_loop.lessons.drafts.store import DraftLesson, DraftSource, SuggestionKind, draft_id
from review_loop.lessons.suggestions.candidate import CodePlace, LessonCandidate, Strength, draft_title

_MAX_OVERRIDES = 1000


def override_candidates(
    findings: Sequence[RecordedFinding], tree: Commit, lessons: Collection[str]
) -> Iterator[LessonCandidate]:
    """`findings` must exclude those withheld from an apprentice (R11). `lessons` holds the existing lessons' ids."""
    overridden = [each for each in findings if each.is_overridden]
    for group in _group_by_complaint(overridden[-_MAX_OVERRIDES:]):
        # Count a ruling once per change: a finding that is carried into a later run repeats its ruling.
        rulings = [ruling for _, ruling in dict.fromkeys((each.run.change_key, each.rulings[-1]) for each in group)]
        paths = [path for path in dict.fromkeys(each.finding.path for each in group) if path in tree.entries]
        if len(rulings) < 2 or not paths or any(ruling.lesson in lessons for ruling in rulings):
            continue
        title, what = shorten(group[-1].finding.title, 100), f"a finding that was overridden {len(rulings)} times"
        first_id, *aliases = dict.fromkeys(
            draft_id(SuggestionKind.OVERRIDE, each.finding.title.lower(), each.code) for each in group
        )
        whys = "; ".join(dict.fromkeys(f"{each.person}: {each.why}" for each in reversed(rulings) if each.why))
        draft = DraftLesson(
            id=first_id,
            title=draft_title("On purpose", title),
            kind=Kind.DECISION if len(paths) == 1 else Kind.CONVENTION,
            source=DraftSource(SuggestionKind.OVERRIDE, what, shorten(whys, 1000)),
            scope=tuple(map(literal_pattern, paths)),
            ask=tuple(dict.fromkeys(each.person for each in reversed(rulings))),
            question=f'Reviewers keep raising "{title}". What do they not know?',
            aliases=tuple(aliases[-8:]),
        )
        yield LessonCandidate(draft, Strength.OVERRIDDEN + 0.2 * min(len(rulings), 6), _place(tree, group))


def _group_by_complaint(findings: Sequence[RecordedFinding]) -> list[list[RecordedFinding]]:
    groups: list[list[RecordedFinding]] = []
    by_word: dict[str, list[int]] = defaultdict(list)
    for each in findings:
        keys = {*topic_words(each.finding.title), each.finding.path}
        near = sorted({number for key in keys for number in by_word[key]})
        number = next((number for number in near if is_same_complaint(groups[number][0], each)), len(groups))
        if number == len(groups):
            groups.append([])
            for key in keys:
                by_word[key].append(number)
        groups[number].append(each)
    return groups


def _place(tree: Commit, group: Sequence[RecordedFinding]) -> CodePlace | None:
    for each in reversed(group):
        if places := find_quote(each.code, file_lines(tree, each.finding.path) or [], each.finding.start):
            return CodePlace(each.finding.path, *places[0])
    return None
