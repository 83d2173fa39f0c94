"""Who is at the keyboard, and whether a host's hook saw them type what they are said to have said."""

import hashlib
from contextlib import suppress

from review_loop.errors import Failure
from review_loop.git.repository import Repository
from review_loop.git.state import state_folder
from review_loop.lessons.values import read_teacher
from review_loop.teaching.add import one_line

_RECEIPT = "typed"  # scripts/host_hooks/own_words.py writes it.


def default_person(repository: Repository) -> str:
    handle = repository.config.get("github.user", "").strip()
    return one_line((handle and f"@{handle.lstrip('@')}") or repository.config.get("user.name", ""))


def person_here(repository: Repository, given: str | None) -> str:
    person = one_line(given or "") or default_person(repository)
    if not read_teacher(person):
        raise Failure("a ruling needs a named person.", "give --by @handle")
    return person


def was_seen_typed(repository: Repository, text: str) -> bool:
    with suppress(OSError, Failure):
        digest = hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()
        return digest in (state_folder(repository) / _RECEIPT).read_text(encoding="ascii", errors="replace")
    return False
