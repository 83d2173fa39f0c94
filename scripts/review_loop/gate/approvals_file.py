"""Approvals as JSON, from any forge."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from review_loop.change.model import Change
from review_loop.documents import read_json, schema_faults
from review_loop.errors import Failure
from review_loop.gate.model import Ballot, Stance, Vote
from review_loop.gate.sameness import why_outdated
from review_loop.git.refs import Refs
from review_loop.text import some

LARGEST_APPROVALS = 5_000_000  # Bytes.
_FIX = (
    'write {"author": "@a", "reviews": [{"by": "@b", "state": "approved", "commit": "ID", "bot": false}], '
    '"teams": {"@org/t": ["@b"]}}'
)


def read_ballot(data: bytes, name: str, refs: Refs, change: Change) -> Ballot:
    if len(data) > LARGEST_APPROVALS:
        raise Failure(f"{name} is over the limit of {LARGEST_APPROVALS:,} bytes.", "list only this change's reviews")
    document = read_json(data, name, _FIX)
    if faults := schema_faults(document, "approvals", name):
        raise Failure(f"{name} does not list approvals. {some(faults, 5)}.", _FIX)
    outdated = cache(lambda commit: why_outdated(refs, change, commit))
    votes = []
    for each in document["reviews"]:
        stance, commit = Stance(each["state"].lower()), each.get("commit") or ""
        why = outdated(commit) if stance is Stance.APPROVED else ""
        votes.append(Vote(each["by"].strip(), stance, commit, each.get("bot", False), each.get("write", True), why))
    teams = {team: tuple(members) for team, members in document.get("teams", {}).items() if members is not None}
    return Ballot(document["author"], tuple(votes), teams, tuple(document.get("pushers", ())))


def without_file(change: Change, file: Path) -> Change:
    """A job may have written the approvals into its checkout. That is no part of the change."""
    root = change.head.repository.root
    untracked = {each.path for each in change.files if not each.base_path and not change.head.entries[each.path].oid}
    own = {path for path in untracked if root / path == file.resolve()}
    return replace(change, files=tuple(each for each in change.files if each.path not in own))
