"""Deciding what to plant, and in what order. Nothing is run here."""

import math
import re
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from posixpath import splitext

from review_loop.change.compare import LARGEST_FILE
from review_loop.change.model import Change, FileChange, Form
from review_loop.errors import Failure
from review_loop.git.snapshot import Unreadable
from review_loop.masking import mask
from review_loop.mutation.model import OUT_OF_TIME, PATCH, Plan, Plant, Skipped
from review_loop.mutation.order import in_order
from review_loop.mutation.patches import Patch, apply_hunks, read_patch
from review_loop.mutation.secrets import Secrets, shared_length
from review_loop.policy.load import Policy
from review_loop.routing.facts import gather_facts
from review_loop.routing.route import route
from review_loop.routing.signals.roles import Role, is_generated, role_of_path
from review_loop.syntax.languages import Language, language_of
from review_loop.syntax.planting.site import Site
from review_loop.syntax.planting.sites import find_sites, first_fault
from review_loop.syntax.tree import TooComplex, Tree

_BORROWED = frozenset(("vendor", "_vendor", "vendored", "third_party", "node_modules"))
_SHARE_FOR_LISTING = 0.2
_LEAST_FOR_LISTING = 2  # Seconds.


class _Unplantable(Exception):
    """The message completes "the file ..."."""


def plan_plants(change: Change, policy: Policy, patches: Sequence[Patch] = (), budget: float = math.inf) -> Plan:
    """`budget` is the seconds for the whole trial. Listing stops early enough to leave most of them for the tests."""
    deadline = time.monotonic() + max(budget * _SHARE_FOR_LISTING, _LEAST_FOR_LISTING)
    sources: dict[str, str] = {}
    own = dict.fromkeys(plant for patch in patches for plant in _patched(patch, change, sources))
    plants: dict[str, list[Plant]] = defaultdict(list)
    skipped = []
    for file in change.files:
        try:
            if _is_code(file, policy):
                plants[file.path] += _plants_in(file, change, sources, deadline)
        except _Unplantable as why:
            skipped.append(Skipped(file.path, str(why)))
    found = [plant for each in plants.values() for plant in each]
    has_time = found and time.monotonic() < deadline
    ordered = in_order(found, route(change, policy, gather_facts(change, policy, date.today())) if has_time else None)
    used = {plant.path for plant in (*own, *ordered)}
    return Plan((*own, *ordered), {path: sources[path] for path in sorted(used)}, tuple(skipped))


def _is_code(file: FileChange, policy: Policy) -> bool:
    is_marked = all(map(policy.attributes.is_generated, file.names))
    return (
        role_of_path(file.path) is Role.CODE
        and file.new_mode is not None
        and (file.form is Form.UNREAD or (file.form is Form.TEXT and any(hunk.new for hunk in file.hunks)))
        and _BORROWED.isdisjoint(file.path.split("/")[:-1])
        and not file.path.endswith((".pyi", ".d.ts"))
        and not is_generated(file, frozenset(file.names if is_marked else ()))
        and not _says_it_is_generated(file)
    )


def _says_it_is_generated(file: FileChange) -> bool:
    """A new file's own header. The route does not believe it, but a plant there would only be noise."""
    return file.base_path is None and is_generated(replace(file, old_lines=file.new_lines), frozenset())


def _source(path: str, change: Change, sources: dict[str, str]) -> str:
    if path not in sources:
        try:
            sources[path] = (change.head.read(path, LARGEST_FILE) or b"").decode()
        except Unreadable as why:
            raise _Unplantable(f"is {why}") from None
        except UnicodeDecodeError:
            raise _Unplantable("is not UTF-8 text") from None
    return sources[path]


def _plants_in(file: FileChange, change: Change, sources: dict[str, str], deadline: float) -> Iterator[Plant]:
    language, suffix = language_of(file.path), splitext(file.path)[1]
    if language is None or language is Language.SQL:
        raise _Unplantable(f"is in a language ({suffix}) that only takes plants from --plant")
    if time.monotonic() > deadline:
        raise _Unplantable(OUT_OF_TIME)
    source = _source(file.path, change, sources)
    lines = [number for hunk in file.hunks for number in hunk.new]
    try:
        tree = Tree(source, language)
    except TooComplex as why:
        raise _Unplantable(f"is {why}") from None
    if line := first_fault(tree, lines):
        raise _Unplantable(f"does not parse (line {line})")
    secrets = Secrets(source)
    literals = secrets.literals(tree)
    line_starts = [0, *(end.end() for end in re.finditer("\n", source))]
    for site in find_sites(tree, lines):
        if not secrets.cuts(site.begin, site.stop) and not any(site.begin in literal for literal in literals):
            yield _plant(file.path, bisect_right(line_starts, site.begin), source, site, secrets)


def _patched(patch: Patch, change: Change, sources: dict[str, str]) -> Iterator[Plant]:
    """One plant for each file that the patch edits."""
    files = {path for path, entry in change.head.entries.items() if entry.is_file}
    for path, hunks in read_patch(patch, files).items():
        if role_of_path(path) is Role.TEST:
            raise Failure(f"{patch.name} edits {path}, which is a test.", "plant the bug in the code that it tests")
        try:
            source = _source(path, change, sources)
        except _Unplantable as why:
            raise Failure(f"{patch.name} edits {path}, which {why}.", "leave that patch out") from None
        patched = apply_hunks(patch, path, source, hunks)
        if patched == source:
            raise Failure(f"{patch.name} leaves {path} as it is.", "make its + lines differ from its - lines")
        yield _difference(path, source, patched)


def _difference(path: str, source: str, patched: str) -> Plant:
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (source, patched))
    head = shared_length(old, new)
    tail = shared_length(old[head:][::-1], new[head:][::-1])
    before, after = "".join(old[head : len(old) - tail]), "".join(new[head : len(new) - tail])
    begin = sum(map(len, old[:head]))
    stop, secrets = begin + len(before), Secrets(source)
    # The patch may bring a secret of its own.
    old_text, new_text = (_shown(mask(secrets.shown(text, begin, stop))) for text in (before, after))
    return Plant(path, head + 1, PATCH, old_text, new_text, begin, stop, after)


def _plant(path: str, line: int, source: str, site: Site, secrets: Secrets) -> Plant:
    kind, begin, stop, text = site
    left, right = source.rfind("\n", 0, begin) + 1, source.find("\n", stop) % (len(source) + 1)
    before, after = source[left:right], source[left:begin] + text + source[stop:right]
    before, after = (secrets.shown(lines, left, right) for lines in (before, after))
    return Plant(path, line, kind, _shown(before), _shown(after), begin, stop, text)


def _shown(lines: str) -> str:
    return lines.replace("\r\n", "\n").removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")
