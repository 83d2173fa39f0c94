"""Deciding which mutants to make, and in what order to try them. Nothing is run here."""

import math
import re
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import accumulate, takewhile
from operator import eq
from posixpath import splitext
from typing import NamedTuple

from review_loop.core.change.change import Change, FileChange, FileForm
from review_loop.core.change.compare import LARGEST_FILE
from review_loop.core.errors import Failure
from review_loop.core.git.snapshot import Unreadable
from review_loop.core.languages.roles import Role, is_generated, role_of_path
from review_loop.core.languages.syntax.mutation import Mutation, MutationKind
from review_loop.core.languages.syntax.tree import TooComplex, Tree
from review_loop.core.languages.table import language_of, parsed_language_of
from review_loop.core.levels import Level
from review_loop.core.masking import mask
from review_loop.core.policy.policy import Policy
from review_loop.router.decide_level import route
from review_loop.router.facts import gather_facts
from review_loop.router.result import Route
from review_loop.router.signals.signal import Place
from review_loop.spec.mutants.mutant import OUT_OF_TIME, PATCH_KIND, Mutant, MutationPlan, UnmutatedFile
from review_loop.spec.mutants.operators.find import find_mutations, first_syntax_error
from review_loop.spec.mutants.patches import MutantPatch, apply_hunks, hunks_by_path

_KIND_ORDER: dict[str, int] = {kind: place for place, kind in enumerate(MutationKind)}
_VENDORED_FOLDERS = frozenset(("vendor", "_vendor", "vendored", "third_party", "node_modules"))
_PLANNING_BUDGET_SHARE = 0.2
_MIN_PLANNING_SECONDS = 2


class _SecretSpan(NamedTuple):
    """The part of one line from its first secret to its last."""

    begin: int
    stop: int
    text: str
    masked: str


class SourceSecrets:
    """The secrets in a file. Mutants are made in its real text, and shown masked."""

    def __init__(self, source: str) -> None:
        self._spans = list(_secret_spans(source))

    def ranges_of_secret_literals(self, tree: Tree) -> list[range]:
        return [
            range(node.begin + 1, node.stop)
            for node in tree.find(tree.grammar.strings)
            if any(span.begin < node.stop and node.begin < span.stop for span in self._spans)
        ]

    def splits_a_secret(self, begin: int, stop: int) -> bool:
        """Whether editing this span would leave part of a secret, which masking could no longer recognise."""
        return any(span.begin < edge < span.stop for span in self._spans for edge in (begin, stop))

    def masked(self, text: str, begin: int, stop: int) -> str:
        """Mask `text`: the source from `begin` to `stop`, or a mutated version of it.

        Secrets are found in the original, since a mutant may remove the clue, such as the variable's name.
        """
        near = {span.text: span.masked for span in self._spans if begin <= span.begin < stop}
        if near:
            longest_first = "|".join(map(re.escape, sorted(near, key=len, reverse=True)))
            text = re.sub(longest_first, lambda found: near[found[0]], text)
        return text


def common_prefix_length(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))


def _secret_spans(source: str) -> Iterator[_SecretSpan]:
    lines = source.split("\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    for line, masked, start in zip(lines, mask(source).split("\n"), starts, strict=False):
        if line != masked:
            head = common_prefix_length(line, masked)
            tail = common_prefix_length(line[head:][::-1], masked[head:][::-1])
            if text := line[head : len(line) - tail]:
                yield _SecretSpan(start + head, start + head + len(text), text, masked[head : len(masked) - tail])


class _CannotMutate(Exception):
    """The message is the end of a sentence that starts with the file's name."""


def plan_mutants(
    change: Change, policy: Policy, patches: Sequence[MutantPatch] = (), budget: float = math.inf
) -> MutationPlan:
    """`budget` is the seconds for the whole run. Planning stops early enough to leave most of it for the tests."""
    deadline = time.monotonic() + max(budget * _PLANNING_BUDGET_SHARE, _MIN_PLANNING_SECONDS)
    sources: dict[str, str] = {}
    from_patches = dict.fromkeys(mutant for patch in patches for mutant in _patch_mutants(patch, change, sources))
    generated: list[Mutant] = []
    skipped = []
    for file in change.files:
        try:
            if _is_code(file, policy):
                generated += _generated_mutants(file, change, sources, deadline)
        except _CannotMutate as why:
            skipped.append(UnmutatedFile(file.path, str(why)))
    has_time = generated and time.monotonic() < deadline
    routed = route(change, policy, gather_facts(change, policy, date.today())) if has_time else None
    ordered = _order_by_risk(generated, routed)
    used = {mutant.path for mutant in (*from_patches, *ordered)}
    return MutationPlan((*from_patches, *ordered), {path: sources[path] for path in sorted(used)}, tuple(skipped))


def _order_by_risk(mutants: Sequence[Mutant], route: Route | None) -> list[Mutant]:
    """Give every line one mutant before any gets a second, and within each round put the riskiest lines first."""
    lines = {(mutant.path, mutant.line) for mutant in mutants}
    risks = {line: _risk_rank(*line, route) if route else (0, False) for line in lines}
    rounds: Counter[tuple[str, int]] = Counter()
    turns: Counter[tuple[str, int, int]] = Counter()  # Files take turns, so a large one cannot use up the time.
    ranked = []
    for mutant in sorted(mutants, key=lambda mutant: _KIND_ORDER[mutant.kind]):
        line, kind = (mutant.path, mutant.line), _KIND_ORDER[mutant.kind]
        turn = mutant.path, rounds[line], kind
        ranked.append(((rounds[line], risks[line], kind, turns[turn]), mutant))
        rounds[line] += 1
        turns[turn] += 1
    return [mutant for _, mutant in sorted(ranked)]


def _risk_rank(path: str, line: int, route: Route) -> tuple[int, bool]:
    """Sort key, riskiest first: the highest level of any reason on the line, then whether it is in `read_first`."""

    def covers(place: Place | None) -> bool:
        return place is not None and place.path == path and place.start <= line <= place.end

    levels = (reason.level for reason in route.reasons if covers(reason.place) or path in reason.paths)
    return -max(levels, default=Level.LOW), not any(covers(spot.place) for spot in route.read_first)


def _is_code(file: FileChange, policy: Policy) -> bool:
    language = language_of(file.path)
    is_marked = all(map(policy.attributes.is_generated, file.names))
    return (
        role_of_path(file.path) is Role.CODE
        and file.new_mode is not None
        and (file.form is FileForm.UNREAD or (file.form is FileForm.TEXT and any(hunk.new for hunk in file.hunks)))
        and _VENDORED_FOLDERS.isdisjoint(file.path.split("/")[:-1])
        and not (language and file.path.endswith(language.declaration_endings))
        and not is_generated(file, frozenset(file.names if is_marked else ()))
        # Unlike the router, trust a new file's "generated" header: mutants in such a file would only be noise.
        and not (file.base_path is None and is_generated(replace(file, old_lines=file.new_lines), frozenset()))
    )


def _read_source(path: str, change: Change, sources: dict[str, str]) -> str:
    if path not in sources:
        try:
            sources[path] = (change.head.read(path, LARGEST_FILE) or b"").decode()
        except Unreadable as why:
            raise _CannotMutate(f"is {why}") from None
        except UnicodeDecodeError:
            raise _CannotMutate("is not UTF-8 text") from None
    return sources[path]


def _generated_mutants(file: FileChange, change: Change, sources: dict[str, str], deadline: float) -> Iterator[Mutant]:
    language, suffix = parsed_language_of(file.path), splitext(file.path)[1]
    if language is None:
        raise _CannotMutate(f"is in a language ({suffix}) that only takes mutants from --plant")
    if time.monotonic() > deadline:
        raise _CannotMutate(OUT_OF_TIME)
    source = _read_source(file.path, change, sources)
    lines = [number for hunk in file.hunks for number in hunk.new]
    try:
        tree = Tree(source, language)
    except TooComplex as why:
        raise _CannotMutate(f"is {why}") from None
    if line := first_syntax_error(tree, lines):
        raise _CannotMutate(f"does not parse (line {line})")
    secrets = SourceSecrets(source)
    literals = secrets.ranges_of_secret_literals(tree)
    line_starts = [0, *(end.end() for end in re.finditer("\n", source))]
    for edit in find_mutations(tree, lines):
        if not secrets.splits_a_secret(edit.begin, edit.stop) and not any(edit.begin in each for each in literals):
            yield _mutant_at(file.path, bisect_right(line_starts, edit.begin), source, edit, secrets)


def _patch_mutants(patch: MutantPatch, change: Change, sources: dict[str, str]) -> Iterator[Mutant]:
    files = {path for path, entry in change.head.entries.items() if entry.is_file}
    for path, hunks in hunks_by_path(patch, files).items():
        if role_of_path(path) is Role.TEST:
            raise Failure(f"{patch.name} edits {path}, which is a test.", "put the bug in the code that it tests")
        try:
            source = _read_source(path, change, sources)
        except _CannotMutate as why:
            raise Failure(f"{patch.name} edits {path}, which {why}.", "leave that patch out") from None
        patched = apply_hunks(patch, path, source, hunks)
        if patched == source:
            raise Failure(f"{patch.name} leaves {path} as it is.", "make its + lines differ from its - lines")
        yield _mutant_from_difference(path, source, patched)


def _mutant_from_difference(path: str, source: str, patched: str) -> Mutant:
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (source, patched))
    head = common_prefix_length(old, new)
    tail = common_prefix_length(old[head:][::-1], new[head:][::-1])
    before, after = "".join(old[head : len(old) - tail]), "".join(new[head : len(new) - tail])
    begin = sum(map(len, old[:head]))
    stop, secrets = begin + len(before), SourceSecrets(source)
    # Mask a second time, since the patch may add a new secret.
    old_text, new_text = (_for_display(mask(secrets.masked(text, begin, stop))) for text in (before, after))
    return Mutant(path, head + 1, PATCH_KIND, old_text, new_text, begin, stop, after)


def _mutant_at(path: str, line: int, source: str, edit: Mutation, secrets: SourceSecrets) -> Mutant:
    begin, stop, text = edit.begin, edit.stop, edit.text
    left, right = source.rfind("\n", 0, begin) + 1, source.find("\n", stop) % (len(source) + 1)
    before, after = source[left:right], source[left:begin] + text + source[stop:right]
    before, after = (secrets.masked(lines, left, right) for lines in (before, after))
    return Mutant(path, line, edit.kind, _for_display(before), _for_display(after), begin, stop, text)


def _for_display(lines: str) -> str:
    return lines.replace("\r\n", "\n").removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")
