"""Reading the file of approvals that `review-loop gate` is given, from any forge."""

import difflib
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from review_loop.core.change.change import Change
from review_loop.core.errors import Failure
from review_loop.core.git.refs import Refs
from review_loop.core.json_input import read_json, schema_errors, unknown_keys
from review_loop.core.policy.config import account_key
from review_loop.core.text import list_first, shorten
from review_loop.router.gate.decide import ReviewState, SubmittedReview, SubmittedReviews
from review_loop.router.gate.same_change import why_outdated

LARGEST_APPROVALS = 5_000_000  # Bytes.
_EXAMPLE = (
    'write {"author": "@a", "reviews": [{"by": "@b", "state": "approved", "commit": "ID", "bot": false}], '
    '"teams": {"@org/t": ["@b"]}}'
)
# Several handles, or a variable that was never filled in. Neither would match the person whom it should rule out.
_NOT_ONE_NAME = re.compile(r"^@.*[\s,;]@|^@?(?:\$|%\w+%$|<[^@]*>$|\{[A-Za-z_.]+\}$)|\$[{(]|\{\{")
_BETWEEN_NAMES = re.compile(r"[,;<>{}\"']|\s(?=@)")


def read_approvals_file(data: bytes, name: str, refs: Refs, change: Change) -> SubmittedReviews:
    if len(data) > LARGEST_APPROVALS:
        raise Failure(f"{name} is over the limit of {LARGEST_APPROVALS:,} bytes.", "list only this change's reviews")
    document = read_json(data, name, _EXAMPLE, unique_keys=True)
    for where, key, known in unknown_keys(document, "approvals"):
        fault = f"{name} has the unknown key `{shorten(key, 60)}` in {where or 'its top level'}."
        raise Failure(fault, _suggestion(key, known))
    if faults := schema_errors(document, "approvals", name):
        raise Failure(f"{name} does not list approvals. {list_first(faults, 5)}.", _EXAMPLE)
    _check_names(document, name)
    check_commit = cache(lambda commit: why_outdated(refs, change, commit))
    reviews = []
    for entry in document["reviews"]:
        state, commit = ReviewState(entry["state"].lower()), entry.get("commit") or ""
        is_bot, can_write = entry.get("bot", False), entry.get("write", True)
        outdated = check_commit(commit) if state is ReviewState.APPROVED else ""
        reviews.append(SubmittedReview(entry["by"].strip(), state, commit, is_bot, can_write, outdated))
    teams = {team: tuple(members) for team, members in document.get("teams", {}).items() if members is not None}
    return SubmittedReviews(document["author"], tuple(reviews), teams, pushers=tuple(document.get("pushers", ())))


def _suggestion(key: str, known: list[str]) -> str:
    close = [each for each in known if each in key.lower()] or difflib.get_close_matches(key.lower(), known, 1)
    return f"did you mean `{close[0]}`?" if close else f"remove it; the keys there are {', '.join(known)}"


def _check_names(document: dict[str, Any], name: str) -> None:
    """Refuse a name that could let someone approve their own change, or approve twice. Team lists allow neither."""
    people = [document["author"], *document.get("pushers", ()), *(each["by"] for each in document["reviews"])]
    for person in people:
        if _NOT_ONE_NAME.search(person.strip()) or not person.strip().isprintable():
            fault = f"{name} has {shorten(repr(person), 60)}, which is not one account."
            raise Failure(fault, 'write each like "@dana"')
    reviewers = {account_key(each["by"]) for each in document["reviews"]}
    known = {account_key(person): person for person in people}
    addresses: dict[str, str] = {}
    for key in known:
        parts = [part.strip().lstrip("@") for part in _BETWEEN_NAMES.split(key)]
        same = {
            part if part in known else addresses.setdefault(part, key) for part in parts if part in known or "@" in part
        }
        for other in sorted(same - {key}):
            if reviewers & {key, other}:
                raise Failure(
                    f"{name} has {shorten(repr(known[key]), 60)}, which may be the same account as "
                    f"{shorten(repr(known[other]), 60)}.",
                    "give one account in each, and write it the same way everywhere",
                )
    seen = set()
    for team in document.get("teams", {}):
        if account_key(team) in seen:
            raise Failure(f"{name} gives the team {shorten(team, 60)} twice.", "list all its members under one key")
        seen.add(account_key(team))


def without_file(change: Change, file: Path) -> Change:
    """Leave this file out of the change, since a job may have written the approvals into its checkout."""
    root = change.head.repository.root
    untracked = {new.path for new in change.files if not new.base_path and not change.head.entries[new.path].oid}
    own = {path for path in untracked if root / path == file.resolve()}
    return replace(change, files=tuple(each for each in change.files if each.path not in own))
