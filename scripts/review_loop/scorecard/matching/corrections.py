"""A person's word on whether a comment matches a label. It is kept beside the golden set, for the team to commit."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from review_loop.core.errors import Failure
from review_loop.core.git.user_files import write_user_file
from review_loop.core.json_input import schema_errors
from review_loop.core.records import from_json, to_json
from review_loop.scorecard.golden.formats import read_document

_FIX = "mend it, or restore it from git"


class Correction(NamedTuple):
    case: str
    label: str
    comment: str
    match: bool
    by: str = ""
    at: str = ""


def label_id(case: str, text: str) -> str:
    return f"G-{_digest(case, text)}"


def comment_id(case: str, text: str) -> str:
    return f"C-{_digest(case, text)}"


def corrections_file(golden: Path) -> Path:
    return golden.resolve().with_name(f"{golden.resolve().stem}.corrections.json")


def read_corrections(file: Path) -> list[Correction]:
    if not file.exists():
        return []
    document = read_document(file, _FIX)
    for fault in schema_errors(document, "corrections", "the file"):
        raise Failure(f"{file}: {fault}.", _FIX)
    return [from_json(Correction, each) for each in document["corrections"]]


def write_corrections(file: Path, corrections: Sequence[Correction]) -> None:
    """The last word on each pair stands."""
    document = {"schema_version": 1, "corrections": to_json(list({each[:3]: each for each in corrections}.values()))}
    write_user_file(file, json.dumps(document, indent=2, ensure_ascii=False) + "\n")


def _digest(case: str, text: str) -> str:
    return hashlib.sha256(ascii((case, text.split())).encode()).hexdigest()[:8]
