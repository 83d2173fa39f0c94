"""Reading a golden set in any of its three formats, and writing ours."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.json_input import read_json, schema_errors
from review_loop.core.records import from_json, to_json
from review_loop.core.text import shorten
from review_loop.scorecard.golden.cases import AuthorKind, GoldenCase, Label, LabelAuthor

MAX_FILE_BYTES = 100_000_000  # Bytes.
_FIX = "mend it; docs/reference/golden.md gives the formats"
_MARTIAN = LabelAuthor(AuthorKind.PERSON, "the authors of withmartian/code-review-benchmark")


class GoldenSet(NamedTuple):
    cases: tuple[GoldenCase, ...]
    form: str  # simple, martian or own.


def read_document(file: Path, fix: str) -> Any:
    return read_json(read_limited(file), str(file), fix)


def read_limited(file: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise Failure(f"{file} cannot be read: {error.strerror}.", "check its name") from None
    if len(data) > limit:
        raise Failure(f"{file} is over the limit of {limit:,} bytes.", "use a smaller one")
    return data


def read_golden(path: Path) -> GoldenSet:
    """A folder is read as Martian's: one file for each project."""
    if path.is_dir():
        document = {file.name: read_document(file, _FIX) for file in sorted(path.glob("*.json"))}
    else:
        document = read_document(path, _FIX)
    form, entries = _entries(document, path)
    cases = []
    for number, entry in enumerate(entries, 1):
        faults = _faults(form, entry)
        case = None if faults else _READERS[form](entry)
        if case is None or (faults := list(_senseless(case))):
            more = f" ({len(faults) - 1} more in this case)" * (len(faults) > 1)
            raise Failure(f"{path}, case {number}{_name(entry)}: {faults[0]}{more}.", _FIX)
        cases.append(case)
    return GoldenSet(tuple(_told_apart(cases, form, path)), form)


def golden_text(cases: Sequence[GoldenCase]) -> str:
    def stated(record: GoldenCase | Label) -> dict[str, Any]:
        return {key: x for key, x in to_json(record).items() if getattr(record, key) != record._field_defaults.get(key)}

    entries = [stated(case) | {"labels": list(map(stated, case.labels))} for case in cases]
    return json.dumps({"schema_version": 1, "cases": entries}, indent=2, ensure_ascii=False) + "\n"


def _entries(document: Any, path: Path) -> tuple[str, list[Any]]:
    if isinstance(document, list):
        is_martian = any(isinstance(x, dict) and "comments" in x and not {"diff", "labels"} & set(x) for x in document)
        return "martian" if is_martian else "simple", document
    if isinstance(document, dict) and {"cases", "schema_version"} & set(document):
        if "reviewer" in document:
            raise Failure(f"{path} is a scorecard, not a golden set.", "give it with --baseline or --saved")
        if document.get("schema_version", 1) != 1:
            raise Failure(f"{path} has a `schema_version` that this release does not know.", "upgrade review-loop")
        if not isinstance(document.get("cases"), list):
            raise Failure(f"{path}: `cases` must be a list.", _FIX)
        return "own", document["cases"]
    if isinstance(document, dict) and all(isinstance(each, list) for each in document.values()):
        return "martian", [entry for entries in document.values() for entry in entries]
    raise Failure(
        f"{path} is not a list of cases.", "put the cases between [ and ]; docs/reference/golden.md gives the formats"
    )


def _faults(form: str, entry: Any) -> list[str]:
    whole, schema = ({"cases": [entry]}, "golden") if form == "own" else ([entry], f"golden-{form}")
    return [re.sub(r"^(?:cases)?\[0\](?:\.|: )", "", fault) for fault in schema_errors(whole, schema, "")]


def _senseless(case: GoldenCase) -> Iterator[str]:
    if case.head and not (case.base or case.diff):
        yield "`head` needs `base`"
    if not (case.head or case.diff or case.url or case.draft):
        yield "it has no `diff`, and no `base` and `head`"
    for index, label in enumerate(case.labels):
        if (label.start and not label.path) or (label.end and not label.start):
            yield f"labels[{index}]: `end` needs `start`, and `start` needs `path`"
        if label.start and label.end and label.end < label.start:
            yield f"labels[{index}]: `end` is before `start`"


def _name(entry: Any) -> str:
    names = [entry.get(key) for key in ("id", "pr", "pr_title", "title", "url")] if isinstance(entry, dict) else []
    return next((f' ("{shorten(str(name), 80)}")' for name in names if name), "")


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower())[:60].strip("-") or "case"


def _simple(entry: dict[str, Any]) -> GoldenCase:
    title, listed = str(entry.get("pr", "")), entry.get("labels", {})
    labels = tuple(Label(text, severity) for severity, texts in listed.items() for text in texts)
    return GoldenCase(_slug(title), title, diff=entry["diff"], labels=labels)


def _martian(entry: dict[str, Any]) -> GoldenCase:
    url = entry["url"]
    labels = tuple(Label(x["comment"], x["severity"].strip().lower(), _MARTIAN, source=url) for x in entry["comments"])
    name = re.sub(r"^\w+://[^/]+/[^/]+/|/(?:pull|commit)(?=/)", "", url)
    return GoldenCase(_slug(name), entry.get("pr_title", ""), url, labels=labels)


def _own(entry: dict[str, Any]) -> GoldenCase:
    return from_json(GoldenCase, entry)


_READERS: dict[str, Callable[[dict[str, Any]], GoldenCase]] = {"simple": _simple, "martian": _martian, "own": _own}


def _told_apart(cases: Sequence[GoldenCase], form: str, path: Path) -> Iterator[GoldenCase]:
    seen = Counter[str]()
    for number, case in enumerate(cases, 1):
        seen[case.id] += 1
        if seen[case.id] > 1 and form == "own":
            raise Failure(f'{path}, case {number}: the `id` "{case.id}" is used twice.', "give each case its own")
        yield case._replace(id=f"{case.id}_{seen[case.id]}") if seen[case.id] > 1 else case
