"""Which comments match which labels. A person's word comes first, then an exact phrase, then place and meaning."""

from collections.abc import Callable, Collection, Sequence
from enum import StrEnum
from typing import NamedTuple

from review_loop.scorecard.golden.cases import GoldenCase, Label, ScoredComment
from review_loop.scorecard.matching import similarity
from review_loop.scorecard.matching.claims import claims, diff_phrases
from review_loop.scorecard.matching.corrections import Correction, comment_id, label_id

Judge = Callable[[Sequence[Label], Sequence[ScoredComment]], Collection[tuple[int, int]]]
_NEAR, _FAR = 3, 30  # Lines.


class Proximity(StrEnum):
    SAME = "same"
    UNKNOWN = "unknown"  # One of the two has none, or they are neither near nor far.
    FAR = "far"
    OTHER_FILE = "other_file"


class MatchMethod(StrEnum):
    PERSON = "person"
    PHRASE = "phrase"
    MEANING = "meaning"
    JUDGE = "judge"


_NEEDED = {Proximity.SAME: similarity.THRESHOLD / 2, Proximity.UNKNOWN: similarity.THRESHOLD, Proximity.FAR: 0.8}


class Candidate(NamedTuple):
    label: int  # Indexes.
    comment: int
    is_match: bool
    how: MatchMethod
    likeness: float
    place: Proximity


class Matcher(NamedTuple):
    name: str = similarity.VERSION
    is_exact: bool = False
    judge: Judge | None = None
    corrections: Sequence[Correction] = ()

    def pairs(self, case: GoldenCase, comments: Sequence[ScoredComment], diff: str) -> list[Candidate]:
        """Every label with every comment."""
        if not case.labels or not comments:
            return []
        alike = similarity.similarity_matrix([x.text for x in case.labels], [x.text for x in comments], diff)
        judged = self.judge(case.labels, comments) if self.judge else None
        said = {
            (label_id(x.case, x.label), comment_id(x.case, x.comment)): x.match
            for x in self.corrections
            if x.case == case.id
        }
        quotes, ids, found = diff_phrases(diff), [label_id(case.id, x.text) for x in case.labels], []
        for column, comment in enumerate(comments):
            claimed, own_id = _flat(" ".join(claims(comment.text, quotes))), comment_id(case.id, comment.text)
            row = []
            for at, label in enumerate(case.labels):
                place, likeness = proximity_of(label, comment), alike[at][column]
                phrases = (*label.phrases, label.text) if self.is_exact else label.phrases
                has_phrase = place in _NEEDED and any(_flat(each) in claimed for each in phrases)
                if (ids[at], own_id) in said:
                    is_match, how = said[ids[at], own_id], MatchMethod.PERSON
                elif has_phrase or self.is_exact:
                    is_match, how = has_phrase or _flat(label.text) == _flat(comment.text), MatchMethod.PHRASE
                elif judged is not None:
                    is_match, how = (at, column) in judged, MatchMethod.JUDGE
                else:
                    is_match, how = place in _NEEDED and likeness >= _NEEDED[place], MatchMethod.MEANING
                row.append(Candidate(at, column, is_match, how, likeness, place))
            found += _kept_to_its_place(row, case.labels)
        return found


def proximity_of(label: Label, comment: ScoredComment) -> Proximity:
    if not label.path or not comment.path:
        return Proximity.UNKNOWN
    ours, theirs = (
        f"/{path.replace(chr(92), '/').removeprefix('./').lstrip('/')}" for path in (label.path, comment.path)
    )
    if not ours.endswith(theirs) and not theirs.endswith(ours):
        return Proximity.FAR if ours.rpartition("/")[2] in comment.text else Proximity.OTHER_FILE
    if not label.start or not comment.start:
        return Proximity.UNKNOWN
    last = comment.end or comment.start
    gap = max(comment.start - (label.end or label.start), label.start - last)
    if gap <= _NEAR and last - comment.start <= _FAR + (label.end or label.start) - label.start:
        return Proximity.SAME
    return Proximity.FAR if gap > _FAR else Proximity.UNKNOWN


def _kept_to_its_place(row: list[Candidate], labels: Sequence[Label]) -> list[Candidate]:
    """One fault in two places is two labels. A comment on the lines of one has not found the other."""
    if not any(pair.is_match and pair.place is Proximity.SAME for pair in row):
        return row
    is_guess = (MatchMethod.MEANING, MatchMethod.PHRASE).__contains__
    return [
        x._replace(is_match=False) if is_guess(x.how) and labels[x.label].start and x.place is not Proximity.SAME else x
        for x in row
    ]


def _flat(text: str) -> str:
    return " ".join(text.casefold().replace("`", "").split()).rstrip(".!?")
