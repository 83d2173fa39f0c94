"""Reviews that were made earlier: a folder of them, one JSON object, or a scorecard."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from review_loop.core.errors import Failure
from review_loop.core.json_input import schema_errors
from review_loop.core.text import decode_prose, list_first
from review_loop.scorecard.attempts import Attempt, validated
from review_loop.scorecard.golden.cases import GoldenCase, read_json_file, read_limited
from review_loop.scorecard.reviewers.interface import MAX_REVIEW_BYTES, ReviewerIdentity, ReviewInput

_NOT_SAVED = "no review of it is saved"
_FIX = "give a folder with a file for each case, named by its id, or a JSON object with a review under each id"


class ReviewBatch(NamedTuple):
    identity: ReviewerIdentity
    attempts: list[Attempt]
    warnings: Sequence[str] = ()

    def completed(self, inputs: Sequence[ReviewInput]) -> "ReviewBatch":
        """Add a failed attempt for each case and run whose review is missing or is of an older version of the case."""
        saved, runs = {attempt.slot: attempt for attempt in self.attempts}, sorted({each.run for each in self.attempts})
        failed = (Attempt(case.id, case.key, run, failure=_NOT_SAVED) for run in runs for case in inputs)
        return self._replace(attempts=[saved.get(attempt.slot, attempt) for attempt in failed])


def read_scorecard(file: Path) -> ReviewBatch:
    fix = "give a file that `review-loop score --output FILE` wrote"
    return _from_scorecard(read_json_file(file, fix), file, fix)


def read_saved(path: Path, inputs: Sequence[ReviewInput], all_cases: Sequence[GoldenCase]) -> ReviewBatch:
    """Each review is named after its case, and the name may end in `.RUN`."""
    document = None if path.is_dir() else read_json_file(path, _FIX)
    if isinstance(document, dict) and {"schema_version", "reviewer"} <= set(document):
        return _from_scorecard(document, path, _FIX)
    case_ids, keys = _case_ids_by_name(all_cases), {case.id: case.key for case in inputs}
    attempts, unknown = dict[tuple[str, int], Attempt](), []
    for name, review in _named_reviews(path, document):
        numbered = None if name in case_ids else re.fullmatch(r"(.+)\.([1-9]\d{0,2})", name)
        name, run = (numbered[1], int(numbered[2])) if numbered else (name, 1)
        if not (case_id := case_ids.get(name)):
            unknown.append(name)
        elif (case_id, run) in attempts:
            raise Failure(f'{path} has two reviews of "{case_id}".', "end the second one's name with .2")
        elif case_id in keys:
            if isinstance(review, Path):
                review = decode_prose(read_limited(review, MAX_REVIEW_BYTES), str(review))
            attempts[case_id, run] = validated(Attempt(case_id, keys[case_id], run, review))
    if not attempts:
        raise Failure(f"{path} has no review of any case. The ids are {list_first(keys)}.", _FIX)
    warnings = [f"no case goes by the name {list_first(unknown)}, so that review is not scored."] if unknown else []
    return ReviewBatch(ReviewerIdentity("saved", path.resolve().name), list(attempts.values()), warnings)


def _case_ids_by_name(cases: Sequence[GoldenCase]) -> Mapping[str, str]:
    """A case can be named by its id, its URL, its title if that is unique, or its number, in that order of priority."""
    titles = Counter(case.title for case in cases)
    names = {str(number): case.id for number, case in enumerate(cases, 1)}
    names |= {case.title: case.id for case in cases if case.title and titles[case.title] == 1}
    return names | {case.url: case.id for case in cases if case.url} | {case.id: case.id for case in cases}


def _from_scorecard(document: Any, file: Path, fix: str) -> ReviewBatch:
    if errors := schema_errors(document, "score", "it"):
        raise Failure(f"{file} is not a scorecard: {errors[0]}.", fix)
    attempts = msgspec.convert(document["reviews"], list[Attempt], strict=False)
    return ReviewBatch(msgspec.convert(document["reviewer"], ReviewerIdentity), list(map(validated, attempts)))


def _named_reviews(path: Path, document: Any) -> list[tuple[str, Path | str]]:
    if path.is_dir():
        files = (file for file in sorted(path.iterdir()) if file.is_file() and not file.name.startswith("."))
        return [(re.sub(r"(?i)\.(?:txt|md|json|jsonl|sarif)$", "", file.name), file) for file in files]
    if not isinstance(document, dict):
        raise Failure(f"{path} does not say which case each review is of.", _FIX)
    finished = ((name, review) for name, review in document.items() if review is not None)  # Null is a failed review.
    return [(name, review if isinstance(review, str) else json.dumps(review)) for name, review in finished]
