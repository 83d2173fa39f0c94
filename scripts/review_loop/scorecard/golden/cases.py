"""What a golden set is made of. The fields are those of our own format."""

from enum import StrEnum
from typing import NamedTuple

UNCOUNTED_SEVERITIES = ("nit", "nitpick")  # Severities that recall leaves out. A comment on one is still no noise.


class AuthorKind(StrEnum):
    PERSON = "person"
    MODEL = "model"
    PROGRAM = "program"  # A rule of thumb, such as blame.
    UNKNOWN = "unknown"


class LabelAuthor(NamedTuple):
    kind: AuthorKind = AuthorKind.UNKNOWN
    name: str = ""


class Label(NamedTuple):
    text: str
    severity: str  # In the set's own words.
    by: LabelAuthor = LabelAuthor()
    path: str | None = None
    start: int | None = None  # In the new file.
    end: int | None = None
    phrases: tuple[str, ...] = ()  # A comment that holds one of these matches, whatever else it says.
    wanted: bool = True  # False for what a person overrode: to say it again is a false alarm.
    source: str = ""  # Where to check it: a URL, a commit, or an id in the ledger.

    @property
    def counts(self) -> bool:
        return self.wanted and self.severity not in UNCOUNTED_SEVERITIES


class GoldenCase(NamedTuple):
    id: str
    title: str = ""
    url: str | None = None
    base: str | None = None
    head: str | None = None
    diff: str | None = None  # It stands in for commits that a clone lacks.
    labels: tuple[Label, ...] = ()
    draft: bool = False  # A person has yet to label it, so it is not scored.

    @property
    def is_clean(self) -> bool:
        return not self.labels


class ScoredComment(NamedTuple):
    """One point that a reviewer made."""

    text: str
    path: str | None = None
    start: int | None = None
    end: int | None = None
