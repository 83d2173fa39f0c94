"""Reviews that were made earlier: a folder of them, one JSON file, or a scorecard."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.json_input import schema_errors
from review_loop.core.records import from_json
from review_loop.core.text import decode_prose, list_first
from review_loop.scorecard.attempts import Attempt, validated
from review_loop.scorecard.golden.cases import GoldenCase
from review_loop.scorecard.golden.formats import read_document, read_limited
from review_loop.scorecard.reviewers import LARGEST_REVIEW, ReviewerIdentity
from review_loop.scorecard.reviewers.inputs import ReviewInput

_FIX = "give a folder with a file for each case, named by its id, or a JSON object with a review under each id"


class ReviewBatch(NamedTuple):
    identity: ReviewerIdentity
    attempts: list[Attempt]
    warnings: Sequence[str] = ()


def read_scorecard(file: Path) -> ReviewBatch:
    fix = "give a file that `review-loop score --output FILE` wrote"
    return _of_scorecard(read_document(file, fix), file, fix)


def read_saved(path: Path, subjects: Sequence[ReviewInput], cases: Sequence[GoldenCase]) -> ReviewBatch:
    """A review goes by its case's id, URL or title, or else its number among all `cases`. A name may end in `.RUN`."""
    document = None if path.is_dir() else read_document(path, _FIX)
    if isinstance(document, dict) and {"schema_version", "reviewer"} <= set(document):
        return _of_scorecard(document, path, _FIX)
    titles = Counter(each.title for each in cases)
    known = {str(number): each for number, each in enumerate(cases, 1)}
    known |= {name: x for x in cases for name in (x.title * (titles[x.title] == 1), x.url) if name}
    known |= {each.id: each for each in cases}
    chosen = {each.id: each for each in subjects}
    attempts, strays = dict[tuple[str, int], Attempt](), []
    for name, review in _files(path) if path.is_dir() else _entries(document, path):
        numbered = None if name in known else re.fullmatch(r"(.+)\.([1-9]\d{0,2})", name)
        name, run = (numbered[1], int(numbered[2])) if numbered else (name, 1)
        if name not in known:
            strays.append(name)
        elif not (subject := chosen.get(known[name].id)):
            continue
        elif (subject.id, run) in attempts:
            raise Failure(f'{path} has two reviews of "{subject.id}".', "end the second one's name with .2")
        else:
            text = decode_prose(read_limited(review, LARGEST_REVIEW), str(review)) if path.is_dir() else review
            attempts[subject.id, run] = validated(Attempt(subject.id, subject.key, run, text))
    if not attempts:
        raise Failure(f"{path} has no review of any case. The ids are {list_first(x.id for x in subjects)}.", _FIX)
    warnings = [f"no case goes by the name {list_first(strays)}, so that review is not scored."] * bool(strays)
    return ReviewBatch(ReviewerIdentity("saved", path.resolve().name), list(attempts.values()), warnings)


def with_missing_as_failed(subjects: Sequence[ReviewInput], attempts: Sequence[Attempt]) -> list[Attempt]:
    """A review that is missing, or is of a change that has since been edited, counts as one that failed."""
    have, runs = {each[:3]: each for each in attempts}, sorted({each.run for each in attempts})
    lacking = (Attempt(x.id, x.key, run, failure="no review of it is saved") for run in runs for x in subjects)
    return [have.get(each[:3], each) for each in lacking]


def _of_scorecard(document: Any, file: Path, fix: str) -> ReviewBatch:
    for fault in schema_errors(document, "score", "it"):
        raise Failure(f"{file} is not a scorecard: {fault}.", fix)
    attempts = [validated(from_json(Attempt, {x: each[x] for x in Attempt._fields})) for each in document["reviews"]]
    return ReviewBatch(ReviewerIdentity(*(document["reviewer"][name] for name in ReviewerIdentity._fields)), attempts)


def _files(folder: Path) -> Iterator[tuple[str, Any]]:
    files = (each for each in sorted(folder.iterdir()) if each.is_file() and not each.name.startswith("."))
    return ((re.sub(r"(?i)\.(?:txt|md|json|jsonl|sarif)$", "", each.name), each) for each in files)


def _entries(document: Any, file: Path) -> Iterator[tuple[str, Any]]:
    if not isinstance(document, dict):
        raise Failure(f"{file} does not say which case each review is of.", _FIX)
    made = ((name, each) for name, each in document.items() if each is not None)  # Null is a review that failed.
    return ((name, each if isinstance(each, str) else json.dumps(each)) for name, each in made)
