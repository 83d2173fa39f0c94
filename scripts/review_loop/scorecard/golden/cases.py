"""The records of a golden set, and reading one in any of its three formats: simple, Martian's and our own."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from review_loop.core.errors import Failure
from review_loop.core.json_input import read_json, schema_errors
from review_loop.core.text import shorten

GoldenFormat = Literal["simple", "martian", "own"]
MAX_FILE_BYTES = 100_000_000
_FORMATS_DOC = "docs/reference/golden.md gives the formats"
_FIX = f"correct it; {_FORMATS_DOC}"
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


class GoldenCase(Struct, frozen=True):  # Field names here and in `Label` are the keys of our own file format.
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


class GoldenSet(NamedTuple):
    cases: tuple[GoldenCase, ...]
    format: GoldenFormat


def read_json_file(file: Path, fix: str) -> Any:
    return read_json(read_limited(file, MAX_FILE_BYTES), str(file), fix)


def read_limited(file: Path, limit: int) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise Failure(f"{file} cannot be read: {error.strerror}.", "check its name") from None
    if len(data) > limit:
        raise Failure(f"{file} is over the limit of {limit:,} bytes.", "use a smaller one")
    return data


def read_golden(path: Path) -> GoldenSet:
    """A folder is read as Martian's format, with one file for each project."""
    if path.is_dir():
        document = {file.name: read_json_file(file, _FIX) for file in sorted(path.glob("*.json"))}
    else:
        document = read_json_file(path, _FIX)
    form, entries = _format_and_entries(document, path)
    cases, seen = [], Counter[str]()
    for number, entry in enumerate(entries, 1):
        case = _checked_case(form, entry, f"{path}, case {number}")
        seen[case.id] += 1
        if seen[case.id] > 1 and form == "own":  # Other formats have generated ids, which get a suffix below.
            raise Failure(f'{path}, case {number}: the `id` "{case.id}" is used twice.', "give each case its own")
        cases.append(msgspec.structs.replace(case, id=f"{case.id}_{seen[case.id]}") if seen[case.id] > 1 else case)
    return GoldenSet(tuple(cases), form)


def read_own_case(entry: dict[str, Any]) -> GoldenCase:
    return msgspec.convert(entry, GoldenCase, strict=False)  # The schema, already checked, allows 12.0 for 12.


def _read_case(form: GoldenFormat, entry: dict[str, Any]) -> GoldenCase:
    if form == "own":
        return read_own_case(entry)
    if form == "simple":
        title = str(entry.get("pr", ""))
        labels = tuple(Label(text, severity) for severity, texts in entry.get("labels", {}).items() for text in texts)
        return GoldenCase(_slug(title), title, diff=entry["diff"], labels=labels)
    url, author = entry["url"], LabelAuthor(AuthorKind.PERSON, "the authors of withmartian/code-review-benchmark")
    labels = tuple(Label(c["comment"], c["severity"].strip().lower(), author, source=url) for c in entry["comments"])
    name = re.sub(r"^\w+://[^/]+/[^/]+/|/(?:pull|commit)(?=/)", "", url)
    return GoldenCase(_slug(name), entry.get("pr_title", ""), url, labels=labels)


def _checked_case(form: GoldenFormat, entry: Any, where: str) -> GoldenCase:
    document, schema = ({"cases": [entry]}, "golden") if form == "own" else ([entry], f"golden-{form}")
    errors = [re.sub(r"^(?:cases)?\[0\](?:\.|: )", "", error) for error in schema_errors(document, schema, "")]
    if not errors and not (errors := list(_cross_field_errors(case := _read_case(form, entry)))):
        return case
    names = [entry.get(key) for key in ("id", "pr", "pr_title", "title", "url")] if isinstance(entry, dict) else []
    name = next((f' ("{shorten(str(name), 80)}")' for name in names if name), "")
    more = f" ({len(errors) - 1} more in this case)" if len(errors) > 1 else ""
    raise Failure(f"{where}{name}: {errors[0]}{more}.", _FIX)


def _format_and_entries(document: Any, path: Path) -> tuple[GoldenFormat, list[Any]]:
    if isinstance(document, list):
        objects = (entry for entry in document if isinstance(entry, dict))
        is_martian = any("comments" in entry and not {"diff", "labels"} & set(entry) for entry in objects)
        return "martian" if is_martian else "simple", document
    if isinstance(document, dict) and {"cases", "schema_version"} & set(document):
        if "reviewer" in document:
            raise Failure(f"{path} is a scorecard, not a golden set.", "give it with --baseline or --saved")
        if document.get("schema_version", 1) != 1:
            raise Failure(f"{path} has a `schema_version` that this release does not know.", "upgrade review-loop")
        if not isinstance(document.get("cases"), list):
            raise Failure(f"{path}: `cases` must be a list.", _FIX)
        return "own", document["cases"]
    if isinstance(document, dict) and all(isinstance(entries, list) for entries in document.values()):
        return "martian", [entry for entries in document.values() for entry in entries]
    raise Failure(f"{path} is not a list of cases.", f"put the cases between [ and ]; {_FORMATS_DOC}")


def _cross_field_errors(case: GoldenCase) -> Iterator[str]:
    if case.head and not (case.base or case.diff):
        yield "`head` needs `base`"
    if not (case.head or case.diff or case.url or case.draft):
        yield "it has no `diff`, and no `base` and `head`"
    for index, label in enumerate(case.labels):
        if (label.start and not label.path) or (label.end and not label.start):
            yield f"labels[{index}]: `end` needs `start`, and `start` needs `path`"
        if label.start and label.end and label.end < label.start:
            yield f"labels[{index}]: `end` is before `start`"


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower())[:60].strip("-") or "case"
