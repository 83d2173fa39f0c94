"""A spec review's records, as JSON files."""

import json
from pathlib import Path
from typing import TypeVar

from review_loop.errors import Failure
from review_loop.git.state import write_whole
from review_loop.records import built, plain

T = TypeVar("T")
_VERSION = 1


def save(file: Path, record: object) -> None:
    write_whole(file, json.dumps({"version": _VERSION, "record": plain(record)}))


def load(file: Path, kind: type[T]) -> T | None:
    """None if there is no such file."""
    try:
        stored = json.loads(file.read_bytes())
        if stored["version"] == _VERSION:
            return built(kind, stored["record"])
    except FileNotFoundError:
        return None
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise Failure(f"{file} is damaged, or from another version.", "start again with `review-loop spec start`")
