"""The records of a golden set. Their field names and order are those of our own file format."""

from enum import StrEnum

from msgspec import Struct

UNCOUNTED_SEVERITIES = ("nit", "nitpick")  # Recall leaves these out, but a comment that finds one is still useful.


class AuthorKind(StrEnum):
    PERSON = "person"
    MODEL = "model"
    PROGRAM = "program"  # A heuristic, such as blame.
    UNKNOWN = "unknown"


class LabelAuthor(Struct, frozen=True):
    kind: AuthorKind = AuthorKind.UNKNOWN
    name: str = ""


class Label(Struct, frozen=True):
    """One thing that a reviewer should report about a case, or should not."""

    text: str
    severity: str  # Each format has its own names for these.
    by: LabelAuthor = LabelAuthor()
    path: str | None = None
    start: int | None = None  # In the new file.
    end: int | None = None
    phrases: tuple[str, ...] = ()  # A comment that contains one of these matches, whatever else it says.
    wanted: bool = True  # False for a finding that a person overrode: reporting it again is a false alarm.
    source: str = ""  # Where to check it: a URL, a commit, or an id in the ledger.

    @property
    def counts_for_recall(self) -> bool:
        return self.wanted and self.severity not in UNCOUNTED_SEVERITIES


class GoldenCase(Struct, frozen=True):
    id: str
    title: str = ""
    url: str | None = None
    base: str | None = None
    head: str | None = None
    diff: str | None = None  # Used when a clone lacks the commits.
    labels: tuple[Label, ...] = ()
    draft: bool = False  # A person has yet to label it, so it is not scored.

    @property
    def is_clean(self) -> bool:
        return not self.labels
