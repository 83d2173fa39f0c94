"""Walk-arounds that keep the evidence from running as it did: a new exit or condition, or a lost decorator."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from review_loop.core.languages.structure.records import Exit, Guarded, GuardedCode, Leaves
from review_loop.core.masking import mask
from review_loop.core.text import shorten
from review_loop.router.evidence_edits.edit import EvidenceEdit
from review_loop.router.evidence_edits.site import EvidenceSide, EvidenceSite

_CONDITIONAL = (Guarded.IF_TRUE, Guarded.IF_FALSE)
_EQUALITY = r"""([\w.$\[\]"']+)\s*===?\s*(["'].*["']|:\w+|\d+|(?:\w+\.)*[A-Z]\w*)"""


class _Bypass(NamedTuple):
    exit: Exit
    guards: list[GuardedCode]  # Those that the evidence is not under too.


class _Term(NamedTuple):
    holds: bool  # False for the negation of its code.
    code: str


def new_exits(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    old = list(_bypasses(site.old))
    for bypass in _bypasses(site.new):
        if not any(_is_covered_by(site, bypass, earlier) for earlier in old):
            begin = bypass.guards[0].begin if bypass.guards else bypass.exit.begin
            place = site.new.program.place(site.new.file, begin, bypass.exit.stop)
            is_known = not site.new.program.edited_place(site.new.file, bypass.exit.begin, bypass.exit.stop)
            yield EvidenceEdit(
                place, f"{bypass.exit.leaves.value} before its lines{' in a new case' if is_known else ''}"
            )


def new_conditions(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    old, new = (side.file.guards_at(side.span.start) for side in (site.old, site.new))
    if site.new.file.is_in_inline_test(site.new.span.start) and not site.old.file.is_in_inline_test(
        site.old.span.start
    ):
        test = site.new.file.scopes_at(site.new.span.start)[0]
        yield EvidenceEdit(site.new.program.place(site.new.file, test.begin, test.stop), "moves its lines into a test")
    for guard in new:
        if guard.guarded in _CONDITIONAL:
            is_new = not _implies(site, old, [guard]) and not _is_another_case(guard, new)
            condition = shorten(" ".join(mask(_unwrapped(guard.condition)).split()), 60)
            because = f"runs its lines {'only if' if guard.guarded is Guarded.IF_TRUE else 'unless'} `{condition}`"
        else:
            is_new = guard.guarded is not Guarded.LOOP and _count_arms(new) > _count_arms(old)
            because = "puts its lines under a condition"
        if is_new and not site.new.span.start <= guard.begin < site.new.span.stop:
            yield EvidenceEdit(site.new.program.place(site.new.file, guard.choice, guard.stop), because)


def lost_decorators(site: EvidenceSite) -> Iterator[EvidenceEdit]:
    old_file, new_file = site.old.file, site.new.file
    new_scopes = new_file.scopes_in(site.new.span)
    kept = [each for scope in new_scopes for each in scope.decorations]
    for scope in old_file.scopes_in(site.old.span):
        for decoration in scope.decorations:
            if decoration.name.rpartition(".")[2] in old_file.language.inert_decorators:
                continue
            code = old_file.code(range(decoration.begin, decoration.stop))
            namesakes = [each for each in kept if each.name.rpartition(".")[2] == decoration.name.rpartition(".")[2]]
            arguments = (new_file.code(range(each.begin, each.stop)).partition(each.name)[2] for each in namesakes)
            if any(site.is_same(code.partition(decoration.name)[2], each) for each in arguments):
                continue
            if scope.is_function or not namesakes:  # A type's decorator often lists its parts.
                place = site.old.program.place(old_file, decoration.begin, decoration.stop)
                verb = "changes" if namesakes else "removes"
                yield EvidenceEdit(place, f"{verb} the decorator {decoration.name} of {scope.name or 'its function'}")


def _bypasses(side: EvidenceSide) -> Iterator[_Bypass]:
    """The exits that can keep the evidence from running."""
    file, at = side.file, side.span.start
    functions, ours = side.functions, file.guards_at(at)
    first = functions[0].begin if functions else 0
    for exit_ in (each for each in file.exits if first <= each.begin and each.stop <= at):
        owner = file.function_at(exit_.begin)
        if (owner and owner not in functions) or file.are_alternatives(exit_.begin, at):
            continue
        theirs = file.guards_at(exit_.begin)
        if exit_.leaves in (Leaves.BREAK, Leaves.CONTINUE):
            left = (Guarded.LOOP, Guarded.CASE) if exit_.leaves is Leaves.BREAK else (Guarded.LOOP,)
            if next((guard for guard in reversed(theirs) if guard.guarded in left), None) not in ours:
                continue
        guards = [guard for guard in theirs if guard not in ours]
        if not any(_only_passes_on(side, exit_, guard) or _is_another_case(guard, ours) for guard in guards):
            yield _Bypass(exit_, guards)


def _is_covered_by(site: EvidenceSite, new: _Bypass, old: _Bypass) -> bool:
    """Whether an old exit was already taken in every case in which this one is."""
    if old.guards:
        return _implies(site, new.guards, old.guards)
    # The evidence ran all the same, as in the handler of a `try` that returns.
    was_edited = site.old.program.edited_place(site.old.file, old.exit.begin, old.exit.stop)
    return bool(was_edited) or not site.new.program.edited_place(site.new.file, new.exit.begin, new.exit.stop)


def _only_passes_on(side: EvidenceSide, exit_: Exit, guard: GuardedCode) -> bool:
    """Whether an exit hands on an error, which would have stopped the function anyway."""
    if guard.guarded is Guarded.HANDLER:
        return exit_.leaves is Leaves.RAISE
    pattern = side.file.language.error_check_pattern
    return bool(pattern and guard.guarded is Guarded.IF_TRUE and re.fullmatch(pattern, guard.condition))


def _is_another_case(guard: GuardedCode, ours: Sequence[GuardedCode]) -> bool:
    """Whether it tests `kind == "a"`, and the evidence runs only if `kind == "b"`."""
    tested = re.fullmatch(_EQUALITY, _unwrapped(guard.condition))
    known = (re.fullmatch(_EQUALITY, _unwrapped(each.condition)) for each in ours if each.guarded is Guarded.IF_TRUE)
    is_a_test_for_it = (guard.guarded is Guarded.IF_TRUE) != (guard in ours)
    return bool(tested and is_a_test_for_it) and any(
        each and tested and each[1] == tested[1] and each[2] != tested[2] for each in known
    )


def _implies(site: EvidenceSite, given: Sequence[GuardedCode], wanted: Sequence[GuardedCode]) -> bool:
    """Whether each clause of `wanted` follows from one clause of `given`."""

    def is_among(term: _Term, clause: list[_Term]) -> bool:
        return any(term.holds == other.holds and site.is_same(term.code, other.code) for other in clause)

    premises = [clause for guard in given for clause in _clauses(guard)]
    clauses = (clause for guard in wanted for clause in _clauses(guard))
    return all(any(all(is_among(term, clause) for term in premise) for premise in premises) for clause in clauses)


def _clauses(guard: GuardedCode) -> list[list[_Term]]:
    """The condition as clauses that must all hold. A clause holds if one of its terms does."""
    if guard.guarded not in _CONDITIONAL:
        return [[_Term(True, guard.guarded.name)]]
    holds = guard.guarded is Guarded.IF_TRUE
    both, either = (r"&&|\band\b", r"\|\||\bor\b") if holds else (r"\|\||\bor\b", r"&&|\band\b")
    parts = [guard.condition] if holds and len(_split(guard.condition, either)) > 1 else _split(guard.condition, both)
    return [[_term(holds, term) for term in _split(part, either)] for part in parts]


def _term(holds: bool, code: str) -> _Term:
    negated = re.fullmatch(r"(?:not\s+|!)([\w.]+(?:\(.*\))?)", code, re.DOTALL)
    return _Term(not holds, negated[1]) if negated else _Term(holds, code)


def _split(condition: str, operator: str) -> list[str]:
    """The operands of an operator that is outside all brackets."""
    code, depth, cuts = _unwrapped(condition), 0, [(0, 0)]
    for found in re.finditer(rf"""[][(){{}}]|"[^"]*"|'[^']*'|({operator})""", code):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if found[1] and depth == 0:
            cuts.append(found.span())
    return [_unwrapped(code[begin:stop]) for (_, begin), (stop, _) in pairwise([*cuts, (len(code), 0)])]


def _unwrapped(code: str) -> str:
    """Without parentheses around the whole."""
    code, depth = code.strip(), 0
    for found in re.finditer(r"[()]", code if code.startswith("(") else ""):
        depth += 1 if found[0] == "(" else -1
        if depth == 0:
            return _unwrapped(code[1:-1]) if found.end() == len(code) else code
    return code


def _count_arms(guards: Sequence[GuardedCode]) -> int:
    return sum(guard.guarded not in (Guarded.LOOP, *_CONDITIONAL) for guard in guards)
