"""Checks known by name that are no longer applied, or are applied in another way."""

import re
from collections import Counter
from collections.abc import Iterator
from posixpath import splitext

from review_loop.levels import Level
from review_loop.routing.signals.check_uses import Use, uses_by_definition
from review_loop.routing.signals.edits import Edit, Version
from review_loop.routing.signals.model import Signal
from review_loop.routing.signals.pairing import Pair, Pairing
from review_loop.routing.signals.phrases import code, inside
from review_loop.routing.signals.roles import UNPARSED_CODE, Role
from review_loop.routing.signals.survival import Survival
from review_loop.routing.signals.vocabulary import (
    identifiers,
    names_access,
)
from review_loop.syntax.tree import Node


def named_check_signals(pairing: Pairing, survival: Survival) -> Iterator[Signal]:
    uses: dict[Version, dict[Node | None, list[Use]]] = {}
    for pair in pairing.edited:
        if pair.old.version.ships_at(pair.old.line) and survival.edits_logic(pair.old.version, *pair.old.span):
            for version in (pair.old.version, pair.new.version):
                if version not in uses:
                    uses[version] = uses_by_definition(version)
            old, new = (uses[site.version][site.definition and site.definition.node] for site in pair)
            widened = _applied_more_widely(pair, uses)
            dropped = [use for use in _dropped(old, new, pair, survival) if use.name not in widened]
            yield from (_signal(use, pair) for use in dropped)
            if not dropped:
                yield from _edited(old, new, pair)


def _edited(old: list[Use], new: list[Use], pair: Pair) -> Iterator[Signal]:
    """A permission check that gives way to another, or asks for something else."""
    before, after = ({_spelling(use): use for use in uses if use.is_access} for uses in (old, new))
    successors = {use.target: use for spelling, use in after.items() if spelling not in before}
    for spelling, use in before.items():
        if spelling not in after and (heir := successors.get(use.target)):
            text = f"Edits the permission check {code(use.name)}{_where(use, pair)}."
            place = pair.new.version.place(heir.node.start, heir.node.end)
            yield Signal("edited-access-check", Level.MEDIUM, text, place)


def _spelling(use: Use) -> tuple[str, ...]:
    # A wrapper such as `withAuth(() => { ... })` is spelt without the function that it wraps.
    return use.target, *re.findall(r"\w++", use.node.text[:1000].partition("{")[0])


def _where(use: Use, pair: Pair) -> str:
    return f" on {code(use.target)}" if use.target else inside(pair.new.definition)


def _dropped(old: list[Use], new: list[Use], pair: Pair, survival: Survival) -> Iterator[Use]:
    before, after = (Counter((use.name, use.target) for use in uses) for uses in (old, new))
    missing, fresh = before - after, after - before
    replacements = {(use.is_access, use.target) for use in new if (use.name, use.target) in fresh}
    for use in old:
        if not missing[use.name, use.target] or not pair.old.version.touches(use.node.start, use.node.end):
            continue
        missing[use.name, use.target] -= 1
        if use.target and not survival.still_mentions(use.target, pair):
            continue
        if replacements & {(use.is_access, use.target), (True, use.target), (use.is_access, "")}:
            continue
        if survival.moved(f"{use.name}(", pair, anywhere=not use.is_access):
            continue
        if use.is_access:
            if use.target or not any(map(names_access, survival.added_tests(pair))):
                yield use
        elif not survival.went_with_its_subject(use.node.text, use.node, pair):
            subjects = set(identifiers(use.node.text)) - {"self", "this"}
            if subjects.isdisjoint(survival.added_tests(pair)):
                yield use


def _applied_more_widely(pair: Pair, uses: dict[Version, dict[Node | None, list[Use]]]) -> set[str]:
    """Checks that the change puts on the class or the router around the definition."""
    definition = pair.new.definition
    if definition is None:
        return set()
    outer = uses[pair.new.version][definition.parent and definition.parent.node]
    return {use.name for use in outer[:50] if not use.target and pair.new.version.touches(use.node.start, use.node.end)}


def _signal(use: Use, pair: Pair) -> Signal:
    same_file = pair.old.version.file is pair.new.version.file
    place = pair.old.version.place(use.node.start, use.node.end) if same_file else pair.new.place
    where = _where(use, pair)
    if use.is_access:
        return Signal(
            "removed-access-check", Level.HIGH, f"Removes the permission check {code(use.name)}{where}.", place
        )
    return Signal("removed-guard", Level.MEDIUM, f"Removes the check {code(use.name)}{where}.", place)


def unparsed_check_signals(edit: Edit) -> Iterator[Signal]:
    """In a language that we cannot parse, lines that look like checks and are not put back."""
    if edit.role is not Role.CODE or splitext(edit.file.path)[1] not in UNPARSED_CODE or not edit.file.new_lines:
        return
    kept = Counter(mark for _, line in edit.file.added() if (mark := _looks_like_check(line)))
    for number, line in edit.file.removed():
        if mark := _looks_like_check(line):
            kept[mark] -= 1
            if kept[mark] < 0:
                text = f"Removes a line that looks like a check: {code(line, 50)}."
                yield Signal("removed-guard", Level.MEDIUM, text, edit.old.place(number, number))


def _looks_like_check(line: str) -> str:
    if line.lstrip().lower().startswith(("#", "/", "*", "--", "::", "rem ", "@rem ")):
        return ""
    unquoted = re.sub(r""""[^"]*+"|'[^']*+'""", "", line[:400])
    if names_access(unquoted):
        return "access"
    return "guard" if re.search(r"\b(?:raise|throw|assert|validates?|guard)\b", unquoted) else ""
