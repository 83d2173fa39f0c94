"""A person's decision on whether a comment matches a label. It is kept beside the golden set, for them to commit."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from review_loop.core.errors import Failure
from review_loop.core.git.user_files import write_user_file
from review_loop.core.json_input import schema_errors
from review_loop.core.ledger.database import now
from review_loop.scorecard.attempts import Attempt
from review_loop.scorecard.comments.parse import parse_comments
from review_loop.scorecard.golden.cases import GoldenCase, read_json_file


class Correction(msgspec.Struct, frozen=True):
    case: str
    label: str  # `label` and `comment` hold the text, not the ids.
    comment: str
    match: bool
    by: str = ""
    at: str = ""


class _CorrectionsFile(msgspec.Struct):
    schema_version: int
    corrections: list[Correction]


def label_id(case_id: str, text: str) -> str:
    return f"G-{_digest(case_id, text)}"


def comment_id(case_id: str, text: str) -> str:
    return f"C-{_digest(case_id, text)}"


def make(
    cases: Iterable[GoldenCase], attempts: Sequence[Attempt], ids: tuple[str, str], is_match: bool, person: str
) -> Correction:
    """Build a correction from the ids of a label and a comment, given in either order."""
    wanted, fix = {typed.strip().lower() for typed in ids}, "take both ids from one case of `--rescore --matches`"
    for case in cases:
        if label := next((each for each in case.labels if label_id(case.id, each.text).lower() in wanted), None):
            reviews = (attempt.text for attempt in attempts if attempt.case == case.id and not attempt.failure)
            for comment in (comment for review in reviews for comment in parse_comments(review)):
                if comment_id(case.id, comment.text).lower() in wanted:
                    return Correction(case.id, label.text, comment.text, match=is_match, by=person, at=now())
            raise Failure(f'no review of "{case.id}" has the comment in {" ".join(ids)}.', fix)
    raise Failure(f"no label has the id {ids[0]}.", fix)


def file_for(golden: Path) -> Path:
    return golden.resolve().with_name(f"{golden.resolve().stem}.corrections.json")


def read(file: Path) -> list[Correction]:
    fix = "correct it, or restore it from git"
    document = read_json_file(file, fix) if file.exists() else {"corrections": []}
    if errors := schema_errors(document, "corrections", "the file"):
        raise Failure(f"{file}: {errors[0]}.", fix)
    return msgspec.convert(document["corrections"], list[Correction])


def write(file: Path, corrections: Sequence[Correction]) -> None:
    latest = {(each.case, each.label, each.comment): each for each in corrections}
    document = msgspec.to_builtins(_CorrectionsFile(schema_version=1, corrections=list(latest.values())))
    write_user_file(file, json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def _digest(case_id: str, text: str) -> str:
    return hashlib.sha256(ascii((case_id, text.split())).encode()).hexdigest()[:8]
